/* xhprof's array as PHP's print_r() writes it. That quotes nothing, so a name that holds a newline
 * (a query, say) runs on over several lines. */
#include "formats/io/parse.h"
#include "formats/xhprof/php_text.h"

#define KEY_END STR("] =>")

static void skip_blank_lines(struct str *rest)
{
    while (rest->size && (is_blank(rest->data[0]) || is_one_of(rest->data[0], "\r\n")))
        *rest = str_drop(*rest, 1);
}

/* "Array", and "(" on the next line. */
static bool take_array_start(struct str *rest)
{
    struct str ahead = skip_blanks(*rest);
    if (!str_consume(&ahead, STR("Array")))
        return false;
    skip_blank_lines(&ahead);
    if (!str_consume(&ahead, STR("(")))
        return false;
    *rest = ahead;
    return true;
}

static struct error *parse_array(struct php_text *text, json_t **array);

static struct error *parse_value(struct php_text *text, json_t **value)
{
    struct str ahead = text->rest;
    if (take_array_start(&ahead))
        return parse_array(text, value);
    struct str scalar = str_trim(str_next(&ahead, '\n'));
    if (str_ends_with(scalar, STR(" Object")) && str_starts_with(skip_blanks(ahead), STR("(")))
        return php_text_object_refused();
    text->rest = ahead;
    *value = json_stringn_nocheck(scalar.size ? scalar.data : "", scalar.size);
    return NULL;
}

static struct error *parse_member(struct php_text *text, json_t *array)
{
    struct str key;
    if (!str_starts_with(text->rest, STR("[")))
        return php_text_unexpected(text, "'[key] =>' or ')'");
    if (!str_cut(str_drop(text->rest, 1), KEY_END, &key, &text->rest))
        return php_text_cut_off();
    json_t *value = NULL;
    struct error *error = parse_value(text, &value);
    return error ? error : php_text_add(text, array, key, value);
}

static struct error *parse_array(struct php_text *text, json_t **array)
{
    take_array_start(&text->rest);
    struct error *error = php_text_open(text, array);
    while (!error && (skip_blank_lines(&text->rest), !str_consume(&text->rest, STR(")"))))
        error = parse_member(text, *array);
    return php_text_close(text, error, array);
}

static bool find_array(struct str *rest)
{
    /* The array may start in the middle of a line, after something else that the script printed. */
    for (struct str before, after; str_cut(*rest, STR("Array"), &before, &after); *rest = after) {
        struct str start = str_drop(*rest, before.size), ahead = start;
        after = skip_blanks(after);
        if (after.size && is_one_of(after.data[0], "\r\n") && take_array_start(&ahead)) {
            *rest = start;
            return true;
        }
    }
    return false;
}

static bool recognise(struct str start)
{
    return find_array(&start) && php_text_may_be_run(start);
}

static struct error *read_print_r(struct input_file *input, struct profile_sink *sink)
{
    return php_text_read(&(struct php_syntax){find_array, parse_array}, input, sink);
}

const struct format print_r_format = {
    .name = "print_r",
    .recognise = recognise,
    .read = read_print_r,
};
