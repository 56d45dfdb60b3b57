/* xhprof's run file: its array, as PHP's serialize() writes it. */
#include <inttypes.h>

#include "formats/io/input_file.h"
#include "formats/io/parse.h"
#include "formats/io/terminal_text.h"
#include "formats/xhprof/array.h"
#include "formats/xhprof/export.h"
#include "formats/xhprof/meta.h"

enum { MAX_DIGITS = 18 }; /* a number this long cannot overflow */

/* Each take_ function returns false if what it wants isn't next, and leaves `at` on the byte that
 * is wrong. */
struct parser {
    const char *start, *at, *end;
};

static inline bool take(struct parser *parser, struct str text)
{
    if ((size_t)(parser->end - parser->at) >= text.size &&
        memcmp(parser->at, text.data, text.size) == 0) {
        parser->at += text.size;
        return true;
    }
    return false;
}

static inline bool next_is(const struct parser *parser, char byte)
{
    return parser->at < parser->end && *parser->at == byte;
}

static inline bool take_size(struct parser *parser, uint64_t *size)
{
    const char *first = parser->at, *at = first;
    uint64_t number = 0;
    for (; at < parser->end && is_digit(*at); at++)
        number = number * 10 + (uint64_t)(*at - '0');
    if (at == first || at - first > MAX_DIGITS)
        return false;
    parser->at = at;
    *size = number;
    return true;
}

static inline bool take_string(struct parser *parser, struct str *text)
{
    uint64_t size;
    if (!take(parser, STR("s:")) || !take_size(parser, &size) || !take(parser, STR(":\"")))
        return false;
    if (size > (size_t)(parser->end - parser->at)) {
        parser->at = parser->end;
        return false;
    }
    *text = (struct str){parser->at, size};
    parser->at += size;
    return take(parser, STR("\";"));
}

/* The text of an integer, a float or a string. */
static bool take_scalar(struct parser *parser, struct str *text)
{
    if (!take(parser, STR("i:")) && !take(parser, STR("d:")))
        return take_string(parser, text);
    struct str rest = {parser->at, (size_t)(parser->end - parser->at)};
    *text = str_next(&rest, ';');
    parser->at += text->size;
    return take(parser, STR(";"));
}

static bool take_number(struct parser *parser, int64_t *value)
{
    const char *first = parser->at;
    struct str text;
    if (!take_scalar(parser, &text))
        return false;
    if (parse_rounded(text, value))
        return true;
    parser->at = first;
    return false;
}

/* The fast path. Nearly all of a file is short names with integer values, such as s:2:"ct";i:1; so
 * these are read with a single bounds check. If it fails, it consumes nothing. */
static inline bool take_plain_value(struct parser *parser, struct xhprof_value *value)
{
    const char *at = parser->at;
    if (parser->end - at < (ptrdiff_t)sizeof "s:9:\"123456789\";i:-;" + MAX_DIGITS)
        return false;
    if (memcmp(at, "s:", 2) != 0 || !is_digit(at[2]) || memcmp(at + 3, ":\"", 2) != 0)
        return false;
    value->metric = (struct str){at + 5, (size_t)(at[2] - '0')};
    at += 5 + value->metric.size;
    if (memcmp(at, "\";i:", 4) != 0)
        return false;
    bool negative = at[4] == '-';
    const char *digits = at + 4 + negative;
    int64_t magnitude = 0;
    for (at = digits; is_digit(*at) && at < digits + MAX_DIGITS; at++)
        magnitude = magnitude * 10 + (*at - '0');
    if (at == digits || *at != ';')
        return false;
    value->value = negative ? -magnitude : magnitude;
    parser->at = at + 1;
    return true;
}

static inline bool take_array_start(struct parser *parser, uint64_t *count)
{
    return take(parser, STR("a:")) && take_size(parser, count) && take(parser, STR(":{"));
}

static bool is_object(struct str text)
{
    return text.size > 2 && is_one_of(text.data[0], "OCE") && text.data[1] == ':' &&
           is_digit(text.data[2]);
}

static struct error *unexpected(const struct parser *parser, const char *expected)
{
    struct str rest = {parser->at, (size_t)(parser->end - parser->at)};
    size_t offset = (size_t)(parser->at - parser->start);
    if (is_object(rest))
        return error_new("a serialized PHP object at byte %zu; objects are refused, as a run "
                         "file holds only arrays and numbers",
                         offset);
    /* If the file were whole, at least its closing brace would still be left. */
    if (rest.size < sizeof "a:" && !str_contains(rest, STR("}")))
        return error_new("cut off at byte %zu; was it still being written?", offset + rest.size);
    return error_new("at byte %zu: expected %s, but found %s", offset, expected,
                     quoted(str_take(rest, 20)).text);
}

static struct error *at_place(const struct parser *parser, struct error *error)
{
    return error ? error_context(error, "at byte %td", parser->at - parser->start) : NULL;
}

static struct error *read_edge(struct parser *parser, struct str key, struct xhprof_array *array)
{
    uint64_t count;
    if (!take_array_start(parser, &count))
        return unexpected(parser, "an array of metrics");
    struct xhprof_value values[PROFILE_MAX_METRICS];
    for (size_t i = 0; i < count; i++) {
        if (i == PROFILE_MAX_METRICS)
            return at_place(parser, xhprof_too_many_metrics());
        if (take_plain_value(parser, &values[i]))
            continue;
        if (!take_string(parser, &values[i].metric))
            return unexpected(parser, "a metric's name");
        if (!take_number(parser, &values[i].value))
            return unexpected(parser, "a number that fits in 64 bits");
    }
    if (!take(parser, STR("}")))
        return unexpected(parser, "the end of the metrics");
    return at_place(parser, xhprof_array_add_edge(array, key, values, count));
}

static struct error *read_entry(struct parser *parser, struct xhprof_array *array)
{
    struct str key, stack;
    bool has_key = next_is(parser, 's') ? take_string(parser, &key) : take_scalar(parser, &key);
    if (!has_key)
        return unexpected(parser, "a key as long as its stated length");
    if (!next_is(parser, 's'))
        return read_edge(parser, key, array);
    if (!take_string(parser, &stack))
        return unexpected(parser, "a stack as long as its stated length");
    return at_place(parser, xhprof_array_add_sample(array, key, stack));
}

static struct error *read_array(struct parser *parser, struct xhprof_array *array)
{
    uint64_t count;
    if (!take_array_start(parser, &count))
        return unexpected(parser, "a serialized array");
    while (count-- > 0) {
        struct error *error = read_entry(parser, array);
        if (error)
            return error;
    }
    if (!take(parser, STR("}")))
        return unexpected(parser, "the end of the array");
    return xhprof_array_finish(array);
}

/* Passes over white space, and lines with a prompt or a date. */
static struct str skip_filler(struct str text)
{
    for (;;) {
        struct str rest = text = str_trim(text), line = str_next(&rest, '\n');
        if (line.size == 0 || str_contains(line, STR(":{")) ||
            !(terminal_is_prompt(line) || terminal_is_fence(line) || terminal_has_date(line)))
            return text;
        text = rest;
    }
}

static bool recognise(struct str start)
{
    start = skip_filler(start);
    return is_object(start) || (str_consume(&start, STR("a:")) && take_digits(&start).size &&
                                (start.size < 2 || str_starts_with(start, STR(":{"))));
}

static struct error *read_xhprof(struct input_file *input, struct profile_sink *sink)
{
    struct str bytes = input_file_rest(input);
    struct error *error = NULL;
    json_t *meta = xhprof_meta_load(input, sink->warnings);
    struct profile *sum = xhprof_meta_says_sampled(meta, input) ? NULL : sink->sum;
    /* Runs may have been appended to one file. */
    for (struct str rest = skip_filler(bytes); !error && rest.size;) {
        struct xhprof_array array;
        xhprof_array_init(&array, sum);
        struct parser parser = {bytes.data, rest.data, bytes.data + bytes.size};
        error = read_array(&parser, &array);
        if (!error) {
            xhprof_meta_finish(meta, input, &array.profile);
            error = input_file_deliver(input, &array.profile, sink);
        }
        xhprof_array_deinit(&array);
        rest = skip_filler(str_drop(bytes, (size_t)(parser.at - parser.start)));
    }
    json_decref(meta);
    return error;
}

static void write_string(struct str text, FILE *stream)
{
    fprintf(stream, "s:%zu:\"", text.size);
    if (text.size)
        fwrite(text.data, 1, text.size, stream);
    fputs("\";", stream);
}

static void write_array(const struct profile *graph, FILE *stream)
{
    struct buffer scratch = {0};
    fprintf(stream, "a:%zu:{", graph->edges.count);
    for (size_t i = 0; i < graph->edges.count; i++) {
        write_string(xhprof_key(graph, graph->edges.items[i], &scratch), stream);
        fprintf(stream, "a:%zu:{", graph->metric_count);
        for (size_t metric = 0; metric < graph->metric_count; metric++) {
            write_string(graph->metrics[metric].name, stream);
            fprintf(stream, "i:%" PRId64 ";", profile_values(graph, i)[metric]);
        }
        putc('}', stream);
    }
    putc('}', stream);
    buffer_deinit(&scratch);
}

static struct error *write_xhprof(const struct profile *profile,
                                  const struct write_options *options, FILE *stream)
{
    struct profile graph;
    struct error *error = xhprof_export(profile, options->warnings, &graph);
    if (!error)
        write_array(&graph, stream);
    profile_deinit(&graph);
    return error;
}

const struct format xhprof_format = {
    .name = "xhprof",
    .suffixes = (const char *const[]){".xhprof", NULL},
    .recognise = recognise,
    .read = read_xhprof,
    .write = write_xhprof,
};
