/* The file formats, and the way in and out through them. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

struct input;

struct write_options {
    struct str metric; /* for a format with one value; empty for the profile's default */
    struct str title;  /* for a format that shows one; may be empty */
};

/* Takes each profile that a file holds. It may move the profile away and leave it initialised. */
struct profile_sink {
    struct error *(*take)(struct profile_sink *sink, struct profile *profile);
    struct warnings *warnings;
};

struct format {
    const char *name;            /* as --to takes it */
    const char *const *suffixes; /* of an output's name; ends with NULL */

    /* Both NULL if it can't be read. */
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

/* Gives the sink each profile in a file, in standard input ("-") or in a folder, one at a time. */
struct error *format_read_path(const char *path, struct profile_sink *sink) MUST_USE;
