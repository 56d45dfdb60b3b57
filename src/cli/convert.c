/* xhstack convert: profiles of any format in, one file out. */
#include "formats/convert.h"
#include "cli/files.h"
#include "formats/file_set.h"

enum { OPTION_TO = FIRST_OPTION_AFTER_FILTERS, OPTION_METRIC };

static int run_convert(int argc, char **argv)
{
    struct options options = {.command = &convert_command, .argc = argc, .argv = argv};
    struct filter filter = {0};
    const char *output = NULL, *format_name = NULL;
    struct str metric = {0};
    for (int key; (key = options_next(&options));) {
        if (key == 'o')
            output = options.value;
        else if (key == OPTION_TO)
            format_name = options.value;
        else if (key == OPTION_METRIC)
            metric = option_metric(&options);
        else
            filter_read_option(&filter, &options);
    }
    if (options.operand_count == 0)
        options_fail(&options, "no file given");
    if (!output)
        options_fail(&options, "no output given; add -o FILE, or -o - for standard output");

    const struct format *format = option_format(&options, output, format_name);
    struct file_set files = {options.operands, options.operand_count, &filter, &cli_warnings};
    struct error *error =
        convert_files(files, (struct write_options){.metric = metric}, format, output);
    filter_deinit(&filter);
    return cli_result(error);
}

const struct command convert_command = {
    .name = "convert",
    .summary = "merge profiles, and write them in another format",
    .usage = "FILE... -o OUT [--to FORMAT]",
    .description =
        "Merges profiles into one file, whose format follows its name: .pb.gz or .pprof,\n"
        ".xhprof, .folded, .html, .svg, .speedscope.json, .perfetto.json, .callgrind,\n"
        ".dot or .json. A FILE may be a folder, or - for standard input. If anything\n"
        "fails, an existing OUT stays as it was.",
    .options =
        (const struct cli_option[]){
            {'o', "output", "OUT", "the file to write; - is standard output"},
            {OPTION_TO, "to", "FORMAT",
             "pprof, xhprof, folded, html, svg, speedscope,\nperfetto, callgrind, dot or json, "
             "whatever\n"
             "OUT's name"},
            {OPTION_METRIC, "metric", "METRIC", "the value for a format that has only one"},
            FILTER_OPTIONS,
            {0},
        },
    .examples = "xhstack convert runs/ -o report.html\n"
                "xhstack convert gstack.log -o flames.svg\n"
                "xhstack convert run.xhprof --metric cpu --to folded -o -",
    .run = run_convert,
};
