#include "base/buffer.h"

void buffer_deinit(struct buffer *buffer)
{
    pefree(buffer->bytes, true);
    *buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
    buffer->capacity = MAX(2 * (buffer->length + extra), 256);
    buffer->bytes = perealloc(buffer->bytes, buffer->capacity, true);
}

void buffer_append_integer(struct buffer *buffer, int64_t value)
{
    char digits[20];
    char *end = digits + sizeof digits, *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    buffer_append(buffer, first, end - first);
}

void buffer_shorten_text(struct buffer *buffer, size_t limit)
{
    if (buffer->length <= limit)
        return;
    for (int i = 0; i < 3 && limit > 0 && (buffer->bytes[limit] & 0xc0) == 0x80; i++)
        limit--;
    buffer->length = limit;
    buffer_append_text(buffer, "...");
}
