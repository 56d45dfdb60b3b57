/* A growing array of bytes. It is outside PHP's heap, so it counts neither in the `mu` metric nor
 * against memory_limit. */
#pragma once

#include "base/compat.h"

/* All zeros is an empty buffer. The bytes have no NUL after them. */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

void buffer_deinit(struct buffer *buffer);
void buffer_grow(struct buffer *buffer, size_t extra);
void buffer_append_integer(struct buffer *buffer, int64_t value);
/* If there are more than `limit` bytes, cuts them there and appends "...". It does not cut inside a
 * UTF-8 character, since json_encode() would refuse the result. */
void buffer_shorten_text(struct buffer *buffer, size_t limit);

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (!buffer->bytes || length > buffer->capacity - buffer->length)
        buffer_grow(buffer, length);
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_append_string(struct buffer *buffer, const zend_string *string)
{
    buffer_append(buffer, ZSTR_VAL(string), ZSTR_LEN(string));
}
