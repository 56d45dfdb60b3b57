/* What a format implements, and what it is given. Each format defines one `struct format`, and has
 * a row in the table in format.c. */
#pragma once

#include <errno.h>
#include <stdio.h>

#include "profile/profile.h"

struct input_file;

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
    struct error *(*read)(struct input_file *input, struct profile_sink *sink);

    /* NULL if it can't be written. Takes either shape; write errors stay on the stream. */
    struct error *(*write)(const struct profile *profile, const struct write_options *options,
                           FILE *stream);
};
