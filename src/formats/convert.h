/* From any number of profiles to one file. */
#pragma once

#include "formats/file_set.h"

/* Merges the files into one at `path`. The profiles' notes are passed on as warnings. The
 * title, the warnings and the runs in `options` come from the files. */
struct error *convert_files(struct file_set files, struct write_options options,
                            const struct format *format, const char *path) MUST_USE;
