/* Reading small files, and writing files whole or not at all. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

/* Replaces the buffer's bytes with the file's. Returns 0 or an errno value, EFBIG past `limit`. */
int file_read(const char *path, size_t limit, struct buffer *contents) MUST_USE;

/* A file being written. Whatever is at its path stays as it was until the commit. The path "-"
 * means standard output. Standard output, a pipe or a device is written directly instead. */
struct output_file {
    FILE *stream;
    char *path;
    char *temporary_path; /* NULL when written directly */
};

struct error *output_file_open(const char *path, struct output_file *file) MUST_USE;

/* For a path that the user didn't choose. Whatever is there is replaced, and a link isn't followed.
 */
struct error *output_file_open_new(const char *path, struct output_file *file) MUST_USE;

/* Call one of these two to finish with the file. The commit also reports any earlier write error on
 * the stream. */
struct error *output_file_commit(struct output_file *file) MUST_USE;
void output_file_discard(struct output_file *file);

/* Fails if `path` could not be opened for writing now. Ask before long work whose result goes
 * there. */
struct error *output_file_check(const char *path) MUST_USE;
