#include "base/text.h"

#include <inttypes.h>

size_t utf8_decode(struct str text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text.size == 0)
        return 0;
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || size > text.size)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = value >= 0xd800 && value <= 0xdfff;
    if (value < smallest[size] || value > 0x10ffff || surrogate)
        return 0;
    *code_point = value;
    return size;
}

static bool is_control(uint32_t code_point)
{
    bool reorders_text = (code_point >= 0x202a && code_point <= 0x202e) ||
                         (code_point >= 0x2066 && code_point <= 0x2069);
    return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) || reorders_text;
}

/* How many leading bytes need no escape. */
static size_t plain_size(struct str text, bool allow_controls)
{
    size_t plain = 0;
    while (plain < text.size) {
        uint32_t code_point;
        size_t size = utf8_decode(str_drop(text, plain), &code_point);
        if (size == 0 || (!allow_controls && is_control(code_point)))
            break;
        plain += size;
    }
    return plain;
}

bool utf8_is_valid(struct str text)
{
    return plain_size(text, true) == text.size;
}

static void append_escaped(struct buffer *buffer, struct str text, bool allow_controls)
{
    while (text.size) {
        size_t plain = plain_size(text, allow_controls);
        buffer_append(buffer, str_take(text, plain));
        if (plain == text.size)
            return;
        unsigned char byte = (unsigned char)text.data[plain];
        if (byte == '\n' || byte == '\t' || byte == '\r')
            buffer_printf(buffer, "\\%c", byte == '\n' ? 'n' : byte == '\t' ? 't' : 'r');
        else
            buffer_printf(buffer, "\\x%02x", byte);
        text = str_drop(text, plain + 1);
    }
}

void text_append_utf8(struct buffer *buffer, struct str text)
{
    append_escaped(buffer, text, true);
}

void text_append_printable(struct buffer *buffer, struct str text)
{
    append_escaped(buffer, text, false);
}

void text_print(FILE *stream, struct str text)
{
    struct buffer escaped = {0};
    if (plain_size(text, false) < text.size) {
        text_append_printable(&escaped, text);
        text = buffer_str(&escaped);
    }
    if (text.size)
        fwrite(text.data, 1, text.size, stream);
    buffer_deinit(&escaped);
}

struct grouped grouped(int64_t number)
{
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%" PRId64, number);
    struct grouped result = {0};
    char *next = result.text;
    for (int i = 0; i < count; i++) {
        if (i > (number < 0) && (count - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}
