/* Detecting whether a log's long lines were wrapped, and at which column.
 *
 * A terminal wraps at a fixed column, even inside a word. A mail program or an editor wraps before
 * the word that doesn't fit. Neither leaves a mark. Two things give wrapping away: no frame goes
 * past that column, and the frames that reach it are unfinished, or are followed by a stray line in
 * the middle of their stack. When gdb wraps a line itself it indents the rest, and this file does
 * not deal with that. */
#pragma once

#include "formats/stacklog/line.h"

struct log_wrapping {
    size_t width;  /* 0 if lines weren't broken */
    size_t margin; /* indentation that was added afterwards */
    bool at_words;
    size_t widest; /* where a word that is longer than a line was broken, if any was */
};

/* What must be known of a line to tell whether it was wrapped. */
struct line_end {
    size_t width, last_word;
    bool is_blank, is_comma;
};

struct log_wrapping log_wrapping_find(struct str start);

struct line_end line_end_of(struct str line);

/* Whether `next` continues the line. If so, `glue` is what goes between the two: the space that
 * wrapping removed, or nothing. */
bool log_wrapping_joins(const struct log_wrapping *wrapping, struct line_end end,
                        const struct log_line *next, struct str *glue);
