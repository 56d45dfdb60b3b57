/* The buffered input of every reader. The file is read piece by piece: gzip is decompressed, a
 * byte-order mark is dropped, and UTF-16 becomes UTF-8. Only `input_file_line` touches line ends.
 *
 * After a failure the input seems to have ended, and the cause is kept in `error`. A reader need
 * not check for that: its caller reports this error instead of the reader's own, and
 * `input_file_deliver` refuses to go on. Text that a function returns is valid until the next
 * call. */
#pragma once

#include "formats/io/byte_stream.h"
#include "formats/io/interface.h"

#define UTF8_BOM STR("\xef\xbb\xbf")

struct input_file {
    const char *name;
    bool is_named_file;   /* `name` is its path */
    uint64_t line_number; /* of the line that was returned last, counting from 1 */
    bool line_is_open;    /* that line is the last, and has no newline */
    uint64_t delivered;   /* how many profiles went to the sink */
    uint64_t empty_runs, bad_runs;
    struct error *first_bad_run; /* the file's error, if it turns out to have no good run */
    struct error *error;

    /* Private. */
    struct byte_stream stream;
    enum { ENCODING_UNKNOWN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE } encoding;
    struct buffer window, utf16;
    size_t used;          /* how much of the window has been consumed */
    char line_terminator; /* 0 until the first line is read */
    bool ended;
};

void input_file_init(struct input_file *input, const char *name, struct byte_stream stream);
void input_file_deinit(struct input_file *input);

/* Returns the next bytes without consuming them: at least `size`, unless the input ends sooner. */
struct str input_file_peek(struct input_file *input, size_t size);

/* Consumes bytes that `input_file_peek` returned. */
void input_file_skip(struct input_file *input, size_t size);

/* All that is left, up to MAX_DOCUMENT_SIZE. */
struct str input_file_rest(struct input_file *input);

/* The next line, up to MAX_LINE_SIZE, without its LF, CRLF or CR. False at the end. */
bool input_file_line(struct input_file *input, struct str *line);

/* Hands a finished profile to the sink. A profile without metrics is not handed over, but counted
 * as an empty run. */
struct error *input_file_deliver(struct input_file *input, struct profile *profile,
                                 struct profile_sink *sink) MUST_USE;

/* The error for an import, if the sink refuses those; else NULL. */
struct error *admit_import(const struct profile_sink *sink) MUST_USE;

/* The error for a document that is larger than MAX_DOCUMENT_SIZE. */
struct error *document_too_large(void) MAKES_ERROR;
