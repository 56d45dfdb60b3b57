/* Printing text for people, fitted to the terminal's width. The caller finds write errors by
 * checking the stream. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct view {
    FILE *stream;
    unsigned columns; /* 0 for no limit */
    bool colour;
};

enum tint { TINT_NONE, TINT_STRONG, TINT_FAINT, TINT_WARNING, TINT_WORSE, TINT_BETTER };

/* Every `text` below may hold any bytes: those that a terminal would act on are shown as escapes.
 * Widths are in a terminal's columns. */
size_t display_width(struct str text);

/* Appends `text`, with "..." for its middle if it is wider than `width`. */
void append_fitted(struct buffer *buffer, struct str text, size_t width);

/* The longest prefix that fits. The text must already be printable. */
struct str clip_to_width(struct str printable, size_t width);

/* Takes a line from the start of printable text. It breaks at a space, unless that would waste half
 * the line. */
struct str wrap_line(struct str *rest, size_t width);

/* Prints `text`, and no newline. */
void view_print(const struct view *view, enum tint tint, struct str text);

/* Prints all of `text` and a newline. The cursor must already be at column `indent`. If the text
 * doesn't fit, it continues on further lines, which start at column `next_indent`. */
void view_wrap(const struct view *view, enum tint tint, struct str text, size_t indent,
               size_t next_indent);

void view_paragraph(const struct view *view, enum tint tint, const char *format, ...)
    PRINTF_LIKE(3);
