#include "base/json_writer.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

static FILE *begin_value(struct json_writer *writer)
{
    if (writer->needs_comma)
        putc(',', writer->stream);
    writer->needs_comma = true;
    return writer->stream;
}

void jw_open(struct json_writer *writer, char bracket)
{
    putc(bracket, begin_value(writer));
    writer->needs_comma = false;
}

void jw_close(struct json_writer *writer, char bracket)
{
    putc(bracket, writer->stream);
    writer->needs_comma = true;
}

struct json_writer *jw_key_str(struct json_writer *writer, struct str key)
{
    jw_string(writer, key);
    putc(':', writer->stream);
    writer->needs_comma = false;
    return writer;
}

struct json_writer *jw_key(struct json_writer *writer, const char *key)
{
    return jw_key_str(writer, str_of(key));
}

void jw_string(struct json_writer *writer, struct str text)
{
    FILE *stream = begin_value(writer);
    putc('"', stream);
    while (text.size) {
        uint32_t code_point;
        size_t size = utf8_decode(text, &code_point);
        if (size == 0)
            fprintf(stream, "\\\\x%02x", (unsigned char)text.data[0]);
        else if (code_point == '"' || code_point == '\\')
            fprintf(stream, "\\%c", text.data[0]);
        else if (code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0))
            fprintf(stream, "\\u%04" PRIx32, code_point);
        else
            for (size_t i = 0; i < size; i++)
                putc_unlocked(text.data[i], stream);
        text = str_drop(text, size ? size : 1);
    }
    putc('"', stream);
}

void jw_int(struct json_writer *writer, int64_t number)
{
    fprintf(begin_value(writer), "%" PRId64, number);
}

void jw_double(struct json_writer *writer, double number)
{
    if (isfinite(number))
        fprintf(begin_value(writer), "%.15g", number);
    else
        jw_null(writer);
}

void jw_bool(struct json_writer *writer, bool value)
{
    fputs(value ? "true" : "false", begin_value(writer));
}

void jw_null(struct json_writer *writer)
{
    fputs("null", begin_value(writer));
}

void jw_optional(struct json_writer *writer, const char *key, struct str text)
{
    if (text.size)
        jw_string(jw_key(writer, key), text);
}
