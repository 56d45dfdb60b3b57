/* Parsing text from a file: numbers, blanks, and quoting a piece of it in a message. */
#pragma once

#include "base/buffer.h"

/* `text` with each `old` replaced. The result is `text` itself, or is in `scratch`. */
struct str with_replaced(struct str text, struct str old, struct str new, struct buffer *scratch);

/* Reads all of `text` as a decimal number, which may have a sign, a fraction and an exponent.
 * Fails on anything else, and on what is out of range. */
bool parse_real(struct str text, double *value);
bool parse_rounded(struct str text, int64_t *value);

bool round_to_int64(double real, int64_t *value);

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_one_of(char byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline struct str skip_blanks(struct str text)
{
    while (text.size && is_blank(text.data[0]))
        text = (struct str){text.data + 1, text.size - 1};
    return text;
}

static inline struct str drop_last_blanks(struct str text)
{
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Takes the digits that start `text`, if any. */
static inline struct str take_digits(struct str *text)
{
    size_t size = 0;
    while (size < text->size && is_digit(text->data[size]))
        size++;
    struct str digits = str_take(*text, size);
    *text = str_drop(*text, size);
    return digits;
}

/* The start of some text from a file, in quotes and safe to print on a terminal. Use it as
 * `quoted(name).text`. */
struct quoted {
    char text[80];
};
struct quoted quoted(struct str text);
