/* Making arbitrary bytes fit for people, and for formats that demand UTF-8. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

/* The size of the valid UTF-8 sequence that starts `text`, or 0 if none does. */
size_t utf8_decode(struct str text, uint32_t *code_point);

bool utf8_is_valid(struct str text);

/* Appends `text` with each byte that isn't valid UTF-8 spelled "\xNN", which keeps distinct names
 * distinct. */
void text_append_utf8(struct buffer *buffer, struct str text);

/* Appends `text` made safe for a terminal. It does what `text_append_utf8` does, and also writes
 * control characters as escapes, such as "\n" and "\x1b". That includes the C1 controls, and the
 * Unicode characters that change the direction of text. */
void text_append_printable(struct buffer *buffer, struct str text);

/* The same, to a stream. */
void text_print(FILE *stream, struct str text);

/* A number with its thousands separated, "12,345": `grouped(count).text`. */
struct grouped {
    char text[28];
};
struct grouped grouped(int64_t number);

/* The "s" of a plural. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
