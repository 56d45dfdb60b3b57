/* DWARF's ways of writing numbers and strings. */
#pragma once

#include "base/cursor.h"

/* An unsigned number of up to eight bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    struct str bytes = str_take(cursor_bytes(cursor, size), sizeof number);
    if (bytes.size)
        memcpy(&number, bytes.data, bytes.size);
    return number;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64;) {
        uint8_t byte = cursor_read(cursor, uint8_t);
        number |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift < 64 ? number | UINT64_MAX << shift : number;
    }
    return number;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

/* In two's complement, so that sums wrap around and never overflow. */
static inline uint64_t cursor_sleb(struct cursor *cursor)
{
    return cursor_leb128(cursor, true);
}

/* Without its NUL. */
static inline struct str cursor_string(struct cursor *cursor)
{
    size_t size = cursor->rest.size ? strnlen(cursor->rest.data, cursor->rest.size) : 0;
    return str_take(cursor_bytes(cursor, size + 1), size);
}

/* A record that starts with its length, whose form tells the size of the offsets within it. */
static inline struct cursor cursor_record(struct cursor *cursor, size_t *offset_size)
{
    uint64_t length = cursor_read(cursor, uint32_t);
    *offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    if (length == UINT32_MAX)
        length = cursor_read(cursor, uint64_t);
    struct str bytes = cursor_bytes(cursor, length);
    return (struct cursor){bytes, cursor->overrun};
}
