/* What every reader reads from: a file as it streams by, inflated, without a byte-order mark, and
 * with UTF-16 turned into UTF-8. Line ends are touched only by `input_file_line`.
 *
 * A failure makes the input seem to end, and is kept in `error`. The reader needn't look: its
 * caller reports that error in place of the reader's, and `input_file_deliver` refuses to go on.
 * What a function returns is valid until the next call. */
#pragma once

#include "formats/io/byte_stream.h"
#include "formats/io/interface.h"

#define UTF8_BOM STR("\xef\xbb\xbf")

struct input_file {
    const char *name;
    bool is_named_file;   /* `name` is its path */
    uint64_t line_number; /* of the line that `input_file_line` gave last, from 1 */
    bool line_is_open;    /* that line is the last, and has no newline */
    uint64_t delivered;   /* profiles */
    uint64_t empty_runs;
    struct error *error;

    /* Private. */
    struct byte_stream stream;
    enum { ENCODING_UNKNOWN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE } encoding;
    struct buffer window, utf16;
    size_t used;          /* of the window */
    char line_terminator; /* 0 until the first line is read */
    bool ended;
};

void input_file_init(struct input_file *input, const char *name, struct byte_stream stream);
void input_file_deinit(struct input_file *input);

/* What comes next: at least `size` bytes, unless the input ends sooner. */
struct str input_file_peek(struct input_file *input, size_t size);

/* Passes over bytes that `input_file_peek` gave. */
void input_file_skip(struct input_file *input, size_t size);

/* All that is left, up to MAX_DOCUMENT_SIZE. */
struct str input_file_rest(struct input_file *input);

/* The next line, up to MAX_LINE_SIZE, without its LF, CRLF or CR. False at the end. */
bool input_file_line(struct input_file *input, struct str *line);

/* Hands a finished profile to the sink; one without metrics is only counted, as an empty run. */
struct error *input_file_deliver(struct input_file *input, struct profile *profile,
                                 struct profile_sink *sink) MUST_USE;

/* The error for a document that is larger than MAX_DOCUMENT_SIZE. */
struct error *document_too_large(void) MAKES_ERROR;
