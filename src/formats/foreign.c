#include "formats/foreign.h"

#include <strings.h>

#include "formats/io/interface.h"

#define GIVE_ORIGINAL "give it the profile that this was made from"

static const struct foreign_format {
    struct str start;
    struct str mark; /* must also come somewhere; may be empty */
    const char *kind, *advice;
} foreign_formats[] = {
    {STR_INIT("<!doctype html"), {0}, "an HTML page", GIVE_ORIGINAL},
    {STR_INIT("<?xml"), {0}, "an SVG or XML file", GIVE_ORIGINAL},
    {STR_INIT("<svg"), {0}, "an SVG image", GIVE_ORIGINAL},
    {STR_INIT("digraph "), {0}, "a Graphviz graph", GIVE_ORIGINAL},
    {STR_INIT("PERFILE2"), {0}, "a perf.data file", "run 'perf script -i FILE | xhstack report -'"},
    {STR_INIT("# "), STR_INIT("\n# Overhead "), "the output of 'perf report'",
     "save that of 'perf script' instead"},
    {STR_INIT("\177ELF"),
     {0},
     "a program or a core file",
     "for a core file's stacks, run 'xhstack dump --core FILE'"},
    {STR_INIT("FLR\0"),
     {0},
     "a Java Flight Recorder file",
     "make folded stacks of it with async-profiler's 'jfrconv -o collapsed'"},
    {STR_INIT("gmon\1"),
     {0},
     "gprof's gmon.out",
     "read it with gprof, or sample the program with 'xhstack record'"},
    {STR_INIT("TRACE START ["), {0}, "an Xdebug function trace", "set xdebug.mode=profile instead"},
    {STR_INIT("Version: "), STR_INIT("TRACE START ["), "an Xdebug function trace",
     "set xdebug.mode=profile instead"},
    {STR_INIT("file-format: BlackfireProbe"),
     {0},
     "a Blackfire probe's output",
     "profile the script with 'xhstack run' instead"},
    {STR_INIT("{\"nodes\":["), STR_INIT("\"callFrame\""), "a V8 CPU profile",
     "open it in speedscope, and export it from there"},
    {STR_INIT("{"), STR_INIT("\"traceEvents\":"), "a Trace Event file",
     GIVE_ORIGINAL ", or open it in speedscope and export it from there"},
    {STR_INIT("\x28\xb5\x2f\xfd"), {0}, "zstd data", "run 'zstdcat FILE | xhstack report -'"},
    {STR_INIT("\3757zXZ"), {0}, "xz data", "run 'xzcat FILE | xhstack report -'"},
    {STR_INIT("BZh"), STR_INIT("1AY&SY"), "bzip2 data", "run 'bzcat FILE | xhstack report -'"},
    {STR_INIT("PK\3\4"), {0}, "a zip archive", "unpack it first"},
};

static bool starts(struct str text, const struct foreign_format *format)
{
    return text.size >= format->start.size &&
           strncasecmp(text.data, format->start.data, format->start.size) == 0 &&
           (format->mark.size == 0 || str_contains(text, format->mark));
}

struct error *refuse_foreign_format(struct str start)
{
    for (size_t i = 0; i < ARRAY_SIZE(foreign_formats); i++)
        if (starts(start, &foreign_formats[i]))
            return error_coded(FORMAT_FOREIGN, "line 1 starts %s, which xhstack cannot read; %s",
                               foreign_formats[i].kind, foreign_formats[i].advice);
    return NULL;
}
