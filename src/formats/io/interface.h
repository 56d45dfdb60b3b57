/* What a format implements, and what it is given. Each format defines one `struct format`, and has
 * a row in the table in format.c. */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "profile/profile.h"

struct filter;
struct input_file;
struct run_list;

/* The code of the error for a file that is no profile at all, as opposed to a damaged one. */
enum { FORMAT_FOREIGN = ENOEXEC };

struct write_options {
    struct str metric;           /* for a format with one value; empty for the profile's default */
    struct str title;            /* for a format that shows one; may be empty */
    struct warnings *warnings;   /* is told what the format cannot hold; may be NULL */
    const struct run_list *runs; /* those that the profile is the sum of; may be NULL */
    const struct filter *filter; /* what the profile has passed through; may be NULL */

    /* For a page: whether to put source code in it, and where that is, as `excerpt_read` takes it.
     */
    bool with_source;
    const char *source_folder;
};

/* Receives each profile that a file holds. `take` may keep the profile by moving it, if it leaves
 * an initialised one in its place. Its errors are passed on with the file's name before them. */
struct profile_sink {
    struct error *(*take)(struct profile_sink *sink, struct profile *profile);
    struct warnings *warnings;
    const char *source; /* during `take`, the name of the file that is being read */
    uint64_t bad_runs;  /* how many the readers have skipped, with a warning */
    /* Take an import for a foreign file. A folder of runs may also hold an export of them, or
     * PHP-FPM's slow log, and these must be neither added to the runs nor deleted with them. */
    bool refuses_imports;

    /* May be NULL. If all that `take` does is merge each run into one profile, point to that
     * profile here. A reader may then add a run's edges to it directly, which is several times
     * faster, and `take` gets the run without its edges. After an error, the sum must not be
     * shown. */
    struct profile *sum;
};

struct format {
    const char *name;            /* as --to takes it */
    const char *const *suffixes; /* of an output's name; ends with NULL */
    bool shows_runs;             /* it makes use of the write options' `runs` */
    bool is_import;              /* it is another tool's, and no run is saved in it */

    /* Both are NULL if the format can't be read. `start` is the first part of the file, already
     * decompressed and in UTF-8. An error gives the place and the cause; the caller adds the file's
     * name. */
    bool (*recognise)(struct str start);
    struct error *(*read)(struct input_file *input, struct profile_sink *sink);

    /* NULL if the format can't be written. It takes a tree or a graph. The caller finds write
     * errors by checking the stream. */
    struct error *(*write)(const struct profile *profile, const struct write_options *options,
                           FILE *stream);
};
