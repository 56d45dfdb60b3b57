#include "push/base64.h"

void base64_append(struct buffer *buffer, struct str bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; bytes.size; bytes = str_drop(bytes, 3)) {
        uint8_t group[3] = {0};
        size_t size = str_take(bytes, sizeof group).size;
        memcpy(group, bytes.data, size);
        uint32_t bits = (uint32_t)(group[0] << 16 | group[1] << 8 | group[2]);
        for (size_t i = 0; i < 4; i++)
            buffer_append_byte(buffer, (char)(i <= size ? digits[bits >> (18 - 6 * i) & 63] : '='));
    }
}
