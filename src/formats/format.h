/* The file formats, and the way in and out through them.
 * A format is a `struct format` in a file of its own, and a row of the table in format.c. */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "profile/profile.h"

struct input;

/* The code of the error for a file that is no profile at all, as opposed to a damaged one. */
enum { FORMAT_FOREIGN = ENOEXEC };

struct write_options {
    struct str metric;         /* for a format with one value; empty for the profile's default */
    struct str title;          /* for a format that shows one; may be empty */
    struct warnings *warnings; /* hears of what the format cannot hold; may be NULL */
};

/* Takes each profile that a file holds. It may move the profile away and leave it initialised.
 * Its errors are passed on with the file's name before them. */
struct profile_sink {
    struct error *(*take)(struct profile_sink *sink, struct profile *profile);
    struct warnings *warnings;

    /* May be NULL. If `take` does nothing but merge into a profile, naming that here lets a reader
     * add a run's edges to it directly, which is several times faster; `take` then gets the run
     * without them. After an error, the sum is not to be shown. */
    struct profile *sum;
};

struct format {
    const char *name;            /* as --to takes it */
    const char *const *suffixes; /* of an output's name; ends with NULL */

    /* Both NULL if it can't be read. `start` is the file's first part, decoded.
     * An error gives the place and the cause; the caller adds the file's name. */
    bool (*recognise)(struct str start);
    struct error *(*read)(struct input *input, struct profile_sink *sink);

    /* NULL if it can't be written. Takes either shape; write errors stay on the stream. */
    struct error *(*write)(const struct profile *profile, const struct write_options *options,
                           FILE *stream);
};

/* The format to write `path` in: the one called `name`, or with NULL, the one for its suffix. */
struct error *format_for_output(const char *path, const char *name,
                                const struct format **format) MUST_USE;

/* Writes the file whole or not at all. "-" is standard output. */
struct error *format_write_file(const struct format *format, const struct profile *profile,
                                const struct write_options *options, const char *path) MUST_USE;

/* Gives the sink each profile in a file, in standard input ("-") or in a folder, one at a time.
 * A folder's foreign files are skipped with a warning. */
struct error *format_read_path(const char *path, struct profile_sink *sink) MUST_USE;

/* The same, for a file's contents; `name` is for messages. */
struct error *format_read_bytes(struct str bytes, const char *name,
                                struct profile_sink *sink) MUST_USE;
