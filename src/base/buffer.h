/* A growing array of bytes. All zeroes is empty. */
#pragma once

#include "base/alloc.h"
#include "base/str.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_deinit(struct buffer *buffer);

/* Makes room for `extra` more bytes, and returns where they go. The caller writes some, and adds
 * their number to `size`. */
char *buffer_reserve(struct buffer *buffer, size_t extra) __attribute__((returns_nonnull));

void buffer_append(struct buffer *buffer, struct str bytes);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    *buffer_reserve(buffer, 1) = byte;
    buffer->size++;
}

/* Both views last until the buffer changes. */
const char *buffer_c_string(struct buffer *buffer);

static inline struct str buffer_str(const struct buffer *buffer)
{
    return (struct str){buffer->data, buffer->size};
}
