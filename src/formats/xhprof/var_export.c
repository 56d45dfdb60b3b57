/* xhprof's array as PHP's var_export() writes it, or as a PHP file returns it. */
#include <ctype.h>

#include "formats/io/parse.h"
#include "formats/xhprof/php_text.h"

static void skip_space(struct str *rest)
{
    while (rest->size && isspace((unsigned char)rest->data[0]))
        *rest = str_drop(*rest, 1);
}

static bool take(struct str *rest, struct str token)
{
    skip_space(rest);
    return str_consume(rest, token);
}

/* Gives the bracket that will close the array; empty if none starts here. */
static struct str take_array_start(struct str *rest)
{
    if (take(rest, STR("array (")) || take(rest, STR("array(")))
        return STR(")");
    return take(rest, STR("[")) ? STR("]") : STR("");
}

static bool take_single_quoted(struct str *rest, struct buffer *text)
{
    if (!take(rest, STR("'")))
        return false;
    while (rest->size && rest->data[0] != '\'') {
        if (str_starts_with(*rest, STR("\\\\")) || str_starts_with(*rest, STR("\\'")))
            *rest = str_drop(*rest, 1);
        buffer_append_byte(text, rest->data[0]);
        *rest = str_drop(*rest, 1);
    }
    return str_consume(rest, STR("'"));
}

/* A string, in which a NUL is spelled 'a' . "\0" . 'b', or a bare word, such as a number. */
static bool take_scalar(struct str *rest, struct buffer *text)
{
    skip_space(rest);
    if (!str_starts_with(*rest, STR("'"))) {
        while (rest->size &&
               (isalnum((unsigned char)rest->data[0]) || is_one_of(rest->data[0], "+-."))) {
            buffer_append_byte(text, rest->data[0]);
            *rest = str_drop(*rest, 1);
        }
        return text->size > 0;
    }
    do {
        if (take(rest, STR("\"\\0\"")))
            buffer_append_byte(text, '\0');
        else if (!take_single_quoted(rest, text))
            return false;
    } while (take(rest, STR(".")));
    return true;
}

static struct error *parse_array(struct php_text *text, json_t **array);

static struct error *parse_value(struct php_text *text, json_t **value)
{
    skip_space(&text->rest);
    struct str ahead = text->rest;
    if (take_array_start(&ahead).size)
        return parse_array(text, value);

    struct buffer scalar = {0};
    bool is_scalar = take_scalar(&ahead, &scalar);
    struct error *error = NULL;
    if (str_starts_with(ahead, STR("\\")) || str_starts_with(ahead, STR("::")) ||
        str_starts_with(ahead, STR("(object)")))
        error = php_text_object_refused();
    else if (is_scalar)
        *value = json_stringn_nocheck(buffer_c_string(&scalar), scalar.size);
    text->rest = ahead;
    buffer_deinit(&scalar);
    return error || is_scalar ? error : php_text_unexpected(text, "a value");
}

static struct error *parse_member(struct php_text *text, json_t *array)
{
    struct buffer key = {0};
    json_t *value = NULL;
    struct error *error = take_scalar(&text->rest, &key) && take(&text->rest, STR("=>"))
                              ? parse_value(text, &value)
                              : php_text_unexpected(text, "a key and '=>'");
    if (!error)
        error = php_text_add(text, array, buffer_str(&key), value);
    buffer_deinit(&key);
    return error;
}

static bool is_var_dump(struct str text)
{
    return str_consume(&text, STR("array(")) && take_digits(&text).size &&
           str_starts_with(text, STR(") {"));
}

static struct error *parse_array(struct php_text *text, json_t **array)
{
    *array = NULL;
    if (is_var_dump(text->rest))
        return error_new(
            "this is var_dump's output, which xhstack cannot read; save the array with "
            "serialize, json_encode, var_export or print_r");
    struct str closer = take_array_start(&text->rest);
    struct error *error = php_text_open(text, array);
    while (!error && !take(&text->rest, closer)) {
        error = parse_member(text, *array);
        if (!error && !take(&text->rest, STR(",")) && !str_starts_with(text->rest, closer))
            error = php_text_unexpected(text, "',' or the array's end");
    }
    return php_text_close(text, error, array);
}

/* Passes over "<?php return" or "$run =". */
static struct str after_statement_start(struct str text)
{
    text = skip_blanks(text);
    str_consume(&text, STR("<pre>"));
    str_consume(&text, STR("<?php"));
    text = skip_blanks(text);
    if (!str_consume(&text, STR("return")) && str_consume(&text, STR("$"))) {
        while (text.size && (isalnum((unsigned char)text.data[0]) || is_one_of(text.data[0], "_ ")))
            text = str_drop(text, 1);
        str_consume(&text, STR("="));
    }
    return skip_blanks(text);
}

static bool find_array(struct str *rest)
{
    for (; rest->size; str_next(rest, '\n')) {
        struct str start = after_statement_start(*rest), ahead = start;
        if (start.size == 0 || !is_one_of(start.data[0], "a[") || !take_array_start(&ahead).size)
            continue;
        /* Many lines start with a square bracket, so a quoted key must follow it. */
        if (start.data[0] == 'a' || take(&ahead, STR("'"))) {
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

static struct error *read_var_export(struct input_file *input, struct profile_sink *sink)
{
    return php_text_read(&(struct php_syntax){find_array, parse_array}, input, sink);
}

const struct format var_export_format = {
    .name = "var_export",
    .recognise = recognise,
    .read = read_var_export,
};
