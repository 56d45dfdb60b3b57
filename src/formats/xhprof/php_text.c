#include "formats/xhprof/php_text.h"

#include "base/text.h"
#include "formats/io/limits.h"
#include "formats/io/parse.h"
#include "formats/io/terminal_text.h"
#include "formats/xhprof/document.h"

bool php_text_may_be_run(struct str text)
{
    enum { LONGEST_START = 40 };
    static const struct str signs[] = {STR_INIT("==>"), STR_INIT("main()"), STR_INIT("'wt'"),
                                       STR_INIT("[wt]")};
    for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
        if (str_contains(text, signs[i]))
            return true;
    /* It is empty, or cut off before its first key ends. */
    return text.size < LONGEST_START && !str_contains(text, STR(" =>"));
}

struct error *php_text_open(struct php_text *text, json_t **array)
{
    *array = NULL;
    if (++text->depth > MAX_NESTING)
        return error_coded(EFBIG, "nested deeper than %d levels, the limit", MAX_NESTING);
    *array = json_object();
    return NULL;
}

/* PHP writes a list as an array with the keys 0, 1, … */
static void make_list(json_t **array)
{
    if (!json_object_get(*array, "0"))
        return;
    json_t *list = json_array();
    for (void *at = json_object_iter(*array); at; at = json_object_iter_next(*array, at))
        json_array_append(list, json_object_iter_value(at));
    json_decref(*array);
    *array = list;
}

struct error *php_text_close(struct php_text *text, struct error *error, json_t **array)
{
    if (error) {
        json_decref(*array);
        *array = NULL;
    } else if (--text->depth == 0) {
        make_list(array);
    }
    return error;
}

struct error *php_text_add(struct php_text *text, json_t *array, struct str key, json_t *value)
{
    size_t before = json_object_size(array);
    json_object_setn_new_nocheck(array, key.size ? key.data : "", key.size, value);
    if (json_object_size(array) == before)
        return error_new("the key %s appears twice", quoted(key).text);
    if (++text->values > MAX_DOCUMENT_VALUES)
        return error_coded(EFBIG, "an array has more than %s values, the limit",
                           grouped(MAX_DOCUMENT_VALUES).text);
    return NULL;
}

struct error *php_text_cut_off(void)
{
    return error_new("cut off before the array's end; was it still being written?");
}

struct error *php_text_unexpected(const struct php_text *text, const char *expected)
{
    struct str rest = str_trim(text->rest);
    if (!str_contains(rest, STR(")")))
        return php_text_cut_off();
    return error_new("expected %s, but found %s", expected, quoted(str_next(&rest, '\n')).text);
}

struct error *php_text_object_refused(void)
{
    return error_new("a PHP object; objects are refused, as a run holds only arrays and numbers");
}

static size_t line_of(const struct php_text *text, struct str rest)
{
    size_t line = 1;
    for (size_t i = 0; i + rest.size < text->all.size; i++)
        line += text->all.data[i] == '\n';
    return line;
}

static struct error *read_array(const struct php_syntax *syntax, struct php_text *text,
                                struct input_file *input, struct profile_sink *sink)
{
    struct str start = text->rest;
    json_t *array;
    text->values = 0;
    struct error *error = syntax->parse_array(text, &array);
    if (error)
        return error_context(error, "line %zu", line_of(text, text->rest));
    error = xhprof_document_deliver(array, input, sink);
    json_decref(array);
    return error ? error_context(error, "the array at line %zu", line_of(text, start)) : NULL;
}

struct error *php_text_read(const struct php_syntax *syntax, struct input_file *input,
                            struct profile_sink *sink)
{
    struct buffer all = {0}, scratch = {0};
    for (struct str line; all.size <= MAX_DOCUMENT_SIZE && input_file_line(input, &line);) {
        buffer_append(&all, terminal_clean_line(line, &scratch));
        buffer_append_byte(&all, '\n');
    }
    struct error *error = all.size > MAX_DOCUMENT_SIZE ? document_too_large() : NULL;
    struct php_text text = {.all = buffer_str(&all), .rest = buffer_str(&all)};
    while (!error && syntax->find_array(&text.rest))
        error = read_array(syntax, &text, input, sink);
    buffer_deinit(&scratch);
    buffer_deinit(&all);
    return error;
}
