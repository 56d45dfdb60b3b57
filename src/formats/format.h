/* Reading and writing a profile in any format. This is the only module that knows them all. */
#pragma once

#include "formats/io/interface.h"

/* The format to write `path` in: the one called `name`, or with NULL, the one for its suffix. */
struct error *format_for_output(const char *path, const char *name,
                                const struct format **format) MUST_USE;

/* Writes the file whole or not at all. "-" is standard output. */
struct error *format_write_file(const struct format *format, const struct profile *profile,
                                const struct write_options *options, const char *path) MUST_USE;

/* Gives the sink each profile in a file, in standard input ("-") or in a folder, one at a time.
 * A folder's foreign files are skipped with a warning. So are its imports, unless it holds no other
 * profile. */
struct error *format_read_path(const char *path, struct profile_sink *sink) MUST_USE;

/* The same, for a file's contents; `name` is for messages. */
struct error *format_read_bytes(struct str bytes, const char *name,
                                struct profile_sink *sink) MUST_USE;
