/* Reads a stack log line by line, joining again the long lines that a terminal or a mail program
 * has wrapped. */
#pragma once

#include "formats/io/input_file.h"
#include "formats/stacklog/wrapping.h"

struct log_line_reader {
    uint64_t number; /* of the line given last, in the file */
    bool is_open;    /* that line is the last, and has no newline */

    /* Private. */
    struct input_file *input;
    struct log_wrapping wrapping;
    struct buffer scratch, joined;
    struct str ahead;
    bool has_ahead;
};

void log_line_reader_init(struct log_line_reader *lines, struct input_file *input);
void log_line_reader_deinit(struct log_line_reader *lines);

/* False at the end. The line lasts until the next call. */
bool log_line_reader_next(struct log_line_reader *lines, struct str *line);
