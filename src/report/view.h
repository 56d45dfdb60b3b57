/* Text for people: where it goes, and how to make it fit there. Write errors stay on the stream. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct view {
    FILE *stream;
    unsigned columns; /* 0 for no limit */
    bool colour;
};

enum tint { TINT_NONE, TINT_STRONG, TINT_FAINT, TINT_WARNING, TINT_WORSE, TINT_BETTER };

/* Everything here that takes `text` takes any bytes, and spells out what a terminal would act on.
 * Widths are in a terminal's columns. */
size_t display_width(struct str text);

/* Appends `text`, with "..." for its middle if it is wider than `width`. */
void append_fitted(struct buffer *buffer, struct str text, size_t width);

/* The longest start that fits, of text that is printable already. */
struct str clip_to_width(struct str printable, size_t width);

/* Prints `text`, and no newline. */
void view_print(const struct view *view, enum tint tint, struct str text);

/* Prints all of `text` and a newline, from column `indent`, where the line is already. It goes on
 * over more lines if need be, which start at `next_indent`. */
void view_wrap(const struct view *view, enum tint tint, struct str text, size_t indent,
               size_t next_indent);

void view_paragraph(const struct view *view, enum tint tint, const char *format, ...)
    PRINTF_LIKE(3);
