#include "base/buffer.h"

#include <stdio.h>

#include "base/vector.h"

enum { USUAL_LINE_SIZE = 128 };

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
    if (!buffer->data || extra > buffer->capacity - buffer->size)
        buffer->data = vector_grow(buffer->data, 1, buffer->size + extra, &buffer->capacity);
    return buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, struct str bytes)
{
    if (bytes.size == 0)
        return;
    memcpy(buffer_reserve(buffer, bytes.size), bytes.data, bytes.size);
    buffer->size += bytes.size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = USUAL_LINE_SIZE;;) {
        va_list arguments;
        va_start(arguments, format);
        int size = vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
        va_end(arguments);
        if (size < 0)
            return;
        if ((size_t)size < room) {
            buffer->size += (size_t)size;
            return;
        }
        room = (size_t)size + 1;
    }
}

const char *buffer_c_string(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}
