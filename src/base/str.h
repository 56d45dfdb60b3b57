/* Borrowed bytes with a length. They may hold NULs and invalid UTF-8, and need not end in a NUL. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct str {
    const char *data; /* may be NULL when `size` is 0 */
    size_t size;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
/* The same, where C wants a constant initializer. */
// clang-format off
#define STR_INIT(literal) {"" literal, sizeof(literal) - 1}
// clang-format on
/* The two arguments of "%.*s". */
#define STR_ARG(text) (int)(text).size, (text).data ? (text).data : ""

/* NULL gives the empty string. */
static inline struct str str_of(const char *text)
{
    return (struct str){text, text ? strlen(text) : 0};
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* The first `count` bytes, or all if there are fewer. */
static inline struct str str_take(struct str text, size_t count)
{
    return (struct str){text.data, count < text.size ? count : text.size};
}

/* What follows the first `count` bytes. */
static inline struct str str_drop(struct str text, size_t count)
{
    if (text.size == 0)
        return text;
    count = count < text.size ? count : text.size;
    return (struct str){text.data + count, text.size - count};
}

static inline bool str_starts_with(struct str text, struct str prefix)
{
    return str_equal(str_take(text, prefix.size), prefix);
}

static inline bool str_ends_with(struct str text, struct str suffix)
{
    return text.size >= suffix.size && str_equal(str_drop(text, text.size - suffix.size), suffix);
}

/* Drops `prefix` from `text` if it starts with it. */
static inline bool str_consume(struct str *text, struct str prefix)
{
    if (!str_starts_with(*text, prefix))
        return false;
    *text = str_drop(*text, prefix.size);
    return true;
}

/* Drops the mark that the kernel puts after the path of a deleted file, if it is there. */
static inline bool str_drop_deleted_mark(struct str *path)
{
    const struct str mark = STR(" (deleted)");
    bool is_marked = str_ends_with(*path, mark);
    path->size -= is_marked ? mark.size : 0;
    return is_marked;
}

/* Orders by bytes, as strcmp does. */
int str_compare(struct str a, struct str b);

bool str_contains(struct str text, struct str part);

/* Whether `word` is among `words`, which have one space between them. */
bool str_is_one_of(struct str word, const char *words);

/* Splits at the first `separator`. Without one, returns false and leaves the outputs alone. */
bool str_cut(struct str text, struct str separator, struct str *before, struct str *after);

/* Takes `rest` up to the next `separator`, or all of it, and drops the separator too. */
struct str str_next(struct str *rest, char separator);

/* Takes the next run of bytes that aren't ASCII white space; empty at the end. */
struct str str_next_word(struct str *rest);

/* Without ASCII white space at either end. */
struct str str_trim(struct str text);

/* What follows the last slash. */
struct str str_basename(struct str path);

/* Reads all of `text` as digits in base 8, 10 or 16, the last with or without "0x".
 * Fails on anything else, on no digits, and on overflow. */
bool str_to_u64(struct str text, unsigned base, uint64_t *value);

/* A copy that ends in a NUL, for free(). */
char *str_dup(struct str text);
