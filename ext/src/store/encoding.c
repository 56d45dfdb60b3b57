#include "store/encoding.h"

#include "store/deflate.h"

#include <ext/standard/crc32.h>
#include <ext/standard/html.h>

void encode_utf8(struct buffer *out, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        size_t start = at;
        int status;
        php_next_utf8_char((const unsigned char *)bytes, length, &at, &status);
        if (status == SUCCESS)
            buffer_append(out, bytes + start, at - start);
        else
            buffer_append_text(out, "\xef\xbf\xbd");
    }
}

void encode_json_string(struct buffer *out, const char *bytes, size_t length)
{
    struct buffer text = {0};
    encode_utf8(&text, bytes, length);
    buffer_append_byte(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        unsigned char byte = text.bytes[i];
        if (byte < ' ' || byte == '"' || byte == '\\') {
            char escape[sizeof "\\u0000"];
            snprintf(escape, sizeof escape, "\\u%04x", byte);
            buffer_append_text(out, escape);
        } else {
            buffer_append_byte(out, (char)byte);
        }
    }
    buffer_append_byte(out, '"');
    buffer_deinit(&text);
}

static void put_little_endian(struct buffer *out, uint32_t value)
{
    for (int i = 0; i < 4; i++)
        buffer_append_byte(out, (char)(value >> 8 * i));
}

void encode_gzip(struct buffer *out, const char *bytes, size_t length)
{
    static const unsigned char header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    buffer_append(out, header, sizeof header);
    deflate_bytes(out, bytes, length);
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++)
        CRC32(crc, (unsigned char)bytes[i]);
    put_little_endian(out, ~crc);
    put_little_endian(out, (uint32_t)length);
}

void encode_varint(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_append_byte(out, (char)(value | 0x80));
    buffer_append_byte(out, (char)value);
}

void encode_label(struct buffer *label, const struct function *function, HashTable *uses_by_label)
{
    buffer_append_string(label, function->name);
    if (function->anonymous) {
        buffer_append_byte(label, ' ');
        buffer_append_text(label, name_short_path(ZSTR_VAL(function->file)));
        buffer_append_byte(label, ':');
        buffer_append_integer(label, function->line);
        name_sanitize(label);

        const zval *before = zend_hash_str_find(uses_by_label, label->bytes, label->length);
        zval uses;
        ZVAL_LONG(&uses, before ? Z_LVAL_P(before) + 1 : 1);
        zend_hash_str_update(uses_by_label, label->bytes, label->length, &uses);
        if (Z_LVAL(uses) > 1) {
            buffer_append_text(label, " (");
            buffer_append_integer(label, Z_LVAL(uses));
            buffer_append_byte(label, ')');
        }
    }
}
