/* A stack log's lines, as they were before anything broke the long ones. */
#pragma once

#include "formats/input.h"
#include "formats/log_wrapping.h"

struct log_lines {
    uint64_t number; /* of the line given last, in the file */
    bool is_open;    /* that line is the last, and has no newline */

    /* Private. */
    struct input *input;
    struct log_wrapping wrapping;
    struct buffer scratch, joined;
    struct str ahead;
    bool has_ahead;
};

void log_lines_init(struct log_lines *lines, struct input *input);
void log_lines_deinit(struct log_lines *lines);

/* False at the end. The line lasts until the next call. */
bool log_lines_next(struct log_lines *lines, struct str *line);
