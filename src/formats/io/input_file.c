#include "formats/io/input_file.h"

#include <inttypes.h>

#include "formats/io/limits.h"

enum { ENCODING_PROBE_SIZE = 8, LINE_END_PROBE_SIZE = 64 << 10 };

void input_file_init(struct input_file *input, const char *name, struct byte_stream stream)
{
    *input = (struct input_file){.name = name, .stream = stream};
}

void input_file_deinit(struct input_file *input)
{
    error_free(input->first_bad_run);
    byte_stream_deinit(&input->stream);
    buffer_deinit(&input->window);
    buffer_deinit(&input->utf16);
    error_free(input->error);
}

struct error *document_too_large(void)
{
    return error_coded(EFBIG, "larger than %d MiB, the limit for a profile that is parsed whole",
                       MAX_DOCUMENT_SIZE / MIB);
}

static void fail(struct input_file *input, struct error *error)
{
    error_free(input->error);
    input->error = error;
    input->ended = true;
}

static void drop_start(struct buffer *buffer, size_t size)
{
    if (size == 0)
        return;
    buffer->size -= size;
    memmove(buffer->data, buffer->data + size, buffer->size);
}

static void read_stream(struct input_file *input, struct buffer *bytes)
{
    size_t before = bytes->size;
    struct error *error = byte_stream_read(&input->stream, bytes);
    if (error)
        fail(input, error);
    else
        input->ended = bytes->size == before;
}

static void append_code_point(struct buffer *text, uint32_t code_point)
{
    static const uint8_t lead_bits[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buffer_append_byte(text, (char)(lead_bits[trailing] | code_point >> 6 * trailing));
    while (trailing-- > 0)
        buffer_append_byte(text, (char)(0x80 | (code_point >> 6 * trailing & 0x3f)));
}

static uint32_t utf16_unit(const struct input_file *input, size_t offset)
{
    const uint8_t *bytes = (const uint8_t *)input->utf16.data + offset;
    return input->encoding == ENCODING_UTF16_LE ? bytes[0] | bytes[1] << 8
                                                : bytes[0] << 8 | bytes[1];
}

/* This doesn't use iconv, because small containers lack its UTF-16 module. */
static void decode_utf16(struct input_file *input)
{
    size_t at = 0;
    for (; at + 2 <= input->utf16.size; at += 2) {
        uint32_t code_point = utf16_unit(input, at);
        if ((code_point & 0xfc00) == 0xd800) {
            if (at + 4 > input->utf16.size)
                break;
            uint32_t low = utf16_unit(input, at + 2);
            if ((low & 0xfc00) == 0xdc00) {
                code_point = 0x10000 + ((code_point & 0x3ff) << 10 | (low & 0x3ff));
                at += 2;
            }
        }
        /* Appending to a file, or joining two, leaves byte-order marks anywhere. */
        if (code_point != 0xfeff)
            append_code_point(&input->window, code_point);
    }
    drop_start(&input->utf16, at);
    if (input->ended && input->utf16.size && !input->error)
        fail(input, error_new("cut off at its end, in the middle of a UTF-16 character"));
}

/* Whether the text starts with ASCII characters encoded in UTF-16. `zero` says which byte of each
 * character should be zero: 0 for big-endian, 1 for little-endian. */
static bool is_wide_ascii(struct str start, size_t zero)
{
    for (size_t i = 0; i < ENCODING_PROBE_SIZE; i++)
        if (i >= start.size || (start.data[i] == 0) != (i % 2 == zero))
            return false;
    return true;
}

static void find_encoding(struct input_file *input)
{
    while (input->window.size < ENCODING_PROBE_SIZE && !input->ended)
        read_stream(input, &input->window);
    struct str start = buffer_str(&input->window);
    if (str_starts_with(start, STR("\xff\xfe")) || is_wide_ascii(start, 1))
        input->encoding = ENCODING_UTF16_LE;
    else if (str_starts_with(start, STR("\xfe\xff")) || is_wide_ascii(start, 0))
        input->encoding = ENCODING_UTF16_BE;
    else
        input->encoding = ENCODING_BYTES;

    if (input->encoding != ENCODING_BYTES) {
        input->utf16 = input->window;
        input->window = (struct buffer){0};
        decode_utf16(input);
    } else if (str_starts_with(start, UTF8_BOM)) {
        input->used = UTF8_BOM.size;
    }
}

static void read_more(struct input_file *input)
{
    drop_start(&input->window, input->used);
    input->used = 0;
    if (input->encoding == ENCODING_UNKNOWN) {
        find_encoding(input);
    } else if (input->encoding == ENCODING_BYTES) {
        read_stream(input, &input->window);
    } else {
        read_stream(input, &input->utf16);
        decode_utf16(input);
    }
}

struct str input_file_peek(struct input_file *input, size_t size)
{
    while (input->window.size - input->used < size && !input->ended)
        read_more(input);
    return str_drop(buffer_str(&input->window), input->used);
}

void input_file_skip(struct input_file *input, size_t size)
{
    input->used += size;
}

struct str input_file_rest(struct input_file *input)
{
    struct str rest = input_file_peek(input, MAX_DOCUMENT_SIZE + 1);
    if (rest.size > MAX_DOCUMENT_SIZE)
        fail(input, document_too_large());
    input_file_skip(input, rest.size);
    return input->error ? STR("") : rest;
}

static char find_line_terminator(struct input_file *input)
{
    struct str start = input_file_peek(input, LINE_END_PROBE_SIZE);
    return str_contains(start, STR("\r")) && !str_contains(start, STR("\n")) ? '\r' : '\n';
}

/* The size of the next line, less its terminator; all that is left if it has none. */
static size_t find_line_end(struct input_file *input)
{
    if (!input->line_terminator)
        input->line_terminator = find_line_terminator(input);
    for (size_t searched = 0;; read_more(input)) {
        struct str rest = str_drop(buffer_str(&input->window), input->used);
        const char *end =
            rest.size > searched
                ? memchr(rest.data + searched, input->line_terminator, rest.size - searched)
                : NULL;
        if (end)
            return (size_t)(end - rest.data);
        searched = rest.size;
        if (input->ended || searched > MAX_LINE_SIZE)
            return searched;
    }
}

bool input_file_line(struct input_file *input, struct str *line)
{
    size_t size = find_line_end(input), left = input->window.size - input->used;
    if (size > MAX_LINE_SIZE)
        fail(input, error_coded(EFBIG, "line %" PRIu64 " is longer than %d MiB, the limit",
                                input->line_number + 1, MAX_LINE_SIZE / MIB));
    if (left == 0 || input->error)
        return false;

    struct str text = {input->window.data + input->used, size};
    input->line_is_open = size == left;
    input->used += size + !input->line_is_open;
    input->line_number++;
    while (text.size && text.data[text.size - 1] == '\r')
        text.size--;
    str_consume(&text, UTF8_BOM);
    *line = text;
    return true;
}

struct error *input_file_deliver(struct input_file *input, struct profile *profile,
                                 struct profile_sink *sink)
{
    if (input->error)
        return error_new("%s", input->error->message);
    if (profile->metric_count == 0) {
        input->empty_runs++;
        return NULL;
    }
    input->delivered++;
    sink->source = input->name;
    return sink->take(sink, profile);
}

struct error *admit_import(const struct profile_sink *sink)
{
    if (!sink->refuses_imports)
        return NULL;
    return error_coded(FORMAT_FOREIGN,
                       "it is an export or another tool's file; name it to have it read");
}
