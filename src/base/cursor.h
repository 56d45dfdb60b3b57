/* Bounds-checked reading of binary data, in the host's byte order.
 * A read past the end gives zeroes and sets `overrun`, which stays set: check it once, after a
 * whole record. */
#pragma once

#include "base/str.h"

struct cursor {
    struct str rest;
    bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.rest = {bytes, size}};
}

/* Empty on overrun. */
static inline struct str cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->rest.size) {
        *cursor = (struct cursor){.overrun = true};
        return cursor->rest;
    }
    struct str bytes = str_take(cursor->rest, size);
    cursor->rest = str_drop(cursor->rest, size);
    return bytes;
}

static inline void cursor_copy(struct cursor *cursor, size_t size, void *copy)
{
    struct str bytes = cursor_bytes(cursor, size);
    if (bytes.size)
        memcpy(copy, bytes.data, size);
    else
        memset(copy, 0, size);
}

/* The next value of a plain type: `cursor_read(&cursor, uint32_t)`. */
#define cursor_read(cursor, type)                    \
    ({                                               \
        type value_;                                 \
        cursor_copy(cursor, sizeof value_, &value_); \
        value_;                                      \
    })
