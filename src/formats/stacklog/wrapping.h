/* Finding out whether something broke a log's long lines, and where.
 *
 * A terminal breaks them in one column, even inside a word; a mail program or an editor, before
 * the word that doesn't fit. Nothing marks either break. What gives them away is that no frame
 * passes that column, and that frames which reach it are unfinished or interrupt their stack.
 * gdb's own breaks are indented, and are no concern of this file. */
#pragma once

#include "formats/stacklog/line.h"

struct log_wrapping {
    size_t width;  /* 0 if lines weren't broken */
    size_t margin; /* indentation that was added afterwards */
    bool at_words;
    size_t widest; /* where a word that is longer than a line was broken, if any was */
};

/* As much of a line as it takes to judge a break after it. */
struct line_end {
    size_t width, last_word;
    bool is_blank, is_comma;
};

struct log_wrapping log_wrapping_find(struct str start);

struct line_end line_end_of(struct str line);

/* Whether `next` continues the line; if so, `glue` is what the break took away. */
bool log_wrapping_joins(const struct log_wrapping *wrapping, struct line_end end,
                        const struct log_line *next, struct str *glue);
