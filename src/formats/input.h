/* What every reader reads from: a file as it streams by, inflated, without a byte-order mark, and
 * with UTF-16 turned into UTF-8. Line ends are touched only by `input_line`.
 *
 * A failure makes the input seem to end, and is kept in `error`. The reader needn't look: its
 * caller reports that error in place of the reader's, and `input_deliver` refuses to go on.
 * What a function returns is valid until the next call. */
#pragma once

#include "formats/format.h"
#include "formats/source.h"

#define UTF8_BOM STR("\xef\xbb\xbf")

struct input {
    const char *name;
    bool is_named_file;   /* `name` is its path */
    uint64_t line_number; /* of the line that `input_line` gave last, from 1 */
    bool line_is_open;    /* that line is the last, and has no newline */
    uint64_t delivered;   /* profiles */
    uint64_t empty_runs;
    struct error *error;

    /* Private. */
    struct source source;
    enum { ENCODING_UNKNOWN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE } encoding;
    struct buffer window, utf16;
    size_t used;          /* of the window */
    char line_terminator; /* 0 until the first line is read */
    bool ended;
};

void input_init(struct input *input, const char *name, struct source source);
void input_deinit(struct input *input);

/* What comes next: at least `size` bytes, unless the input ends sooner. */
struct str input_peek(struct input *input, size_t size);

/* Passes over bytes that `input_peek` gave. */
void input_skip(struct input *input, size_t size);

/* All that is left, up to MAX_DOCUMENT_SIZE. */
struct str input_rest(struct input *input);

/* The next line, up to MAX_LINE_SIZE, without its LF, CRLF or CR. False at the end. */
bool input_line(struct input *input, struct str *line);

/* Hands a finished profile to the sink; one without metrics is only counted, as an empty run. */
struct error *input_deliver(struct input *input, struct profile *profile,
                            struct profile_sink *sink) MUST_USE;
