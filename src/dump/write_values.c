/* Writes PHP's values, as text and as JSON. */
#include <math.h>

#include "base/text.h"
#include "dump/write.h"

/* With the fewest digits that give the same number back. */
static void append_float(struct buffer *text, double number)
{
    enum { USUAL_DIGITS = 15, MOST_DIGITS = 17 };
    if (!isfinite(number)) {
        buffer_append(text, isnan(number) ? STR("NAN") : number < 0 ? STR("-INF") : STR("INF"));
        return;
    }
    char digits[32];
    for (int count = USUAL_DIGITS; count <= MOST_DIGITS; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number);
        if (strtod(digits, NULL) == number)
            break;
    }
    buffer_printf(text, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}

static void append_string(struct buffer *text, const struct php_variable *string)
{
    struct buffer escaped = {0};
    for (size_t i = 0; i < string->text.size; i++) {
        char byte = string->text.data[i];
        if (byte == '"' || byte == '\\')
            buffer_append_byte(&escaped, '\\');
        buffer_append_byte(&escaped, byte);
    }
    buffer_append_byte(text, '"');
    text_append_printable(text, buffer_str(&escaped));
    buffer_append_byte(text, '"');
    if (string->is_cut)
        buffer_printf(text, "… (%s bytes)", grouped(string->integer).text);
    buffer_deinit(&escaped);
}

static void append_value(struct buffer *text, const struct php_variable *variable);

static void append_object(struct buffer *text, const struct php_variable *object)
{
    const struct php_variables *properties = &object->properties;
    text_append_printable(text, object->text);
    buffer_append(text, STR(" {"));
    for (size_t i = 0; i < properties->count; i++) {
        buffer_append(text, i ? STR(", ") : STR(""));
        text_append_printable(text, properties->items[i].name);
        buffer_append(text, STR(": "));
        append_value(text, &properties->items[i]);
    }
    if (properties->omitted)
        buffer_append(text, properties->count ? STR(", …") : STR("…"));
    buffer_append_byte(text, '}');
}

static void append_closure(struct buffer *text, const struct php_variable *closure)
{
    bool is_named = !str_contains(closure->text, STR("{closure"));
    buffer_append(text, STR("Closure("));
    text_append_printable(text, is_named ? closure->text : closure->detail);
    buffer_append_byte(text, ')');
}

static void append_value(struct buffer *text, const struct php_variable *variable)
{
    switch (variable->type) {
    case PHP_NULL:
        buffer_append(text, STR("null"));
        break;
    case PHP_BOOL:
        buffer_append(text, variable->integer ? STR("true") : STR("false"));
        break;
    case PHP_INTEGER:
        buffer_printf(text, "%jd", (intmax_t)variable->integer);
        break;
    case PHP_FLOAT:
        append_float(text, variable->number);
        break;
    case PHP_STRING:
        append_string(text, variable);
        break;
    case PHP_ARRAY:
        buffer_printf(text, "array(%jd)", (intmax_t)variable->integer);
        break;
    case PHP_OBJECT:
        append_object(text, variable);
        break;
    case PHP_ENUM:
        text_append_printable(text, variable->text);
        buffer_append(text, STR("::"));
        text_append_printable(text, variable->detail);
        break;
    case PHP_CLOSURE:
        append_closure(text, variable);
        break;
    case PHP_RESOURCE:
        buffer_printf(text, "resource(%jd)", (intmax_t)variable->integer);
        break;
    case PHP_SENSITIVE:
        buffer_append(text, STR("(sensitive)"));
        break;
    case PHP_IN_JIT:
        buffer_append(text, STR("(unknown in JIT code)"));
        break;
    case PHP_UNKNOWN:
        buffer_append(text, STR("(unreadable)"));
        break;
    }
}

static bool has_name(const struct php_variables *variables, struct str name)
{
    for (size_t i = 0; i < variables->count; i++)
        if (str_equal(variables->items[i].name, name))
            return true;
    return false;
}

static void append_variables(struct buffer *text, const struct php_variables *variables,
                             const struct php_variables *shown_already, int indent)
{
    for (size_t i = 0; i < variables->count; i++) {
        const struct php_variable *variable = &variables->items[i];
        if (has_name(shown_already, variable->name))
            continue;
        buffer_printf(text, "%*s%s", indent, "",
                      str_starts_with(variable->name, STR("#")) ? "" : "$");
        text_append_printable(text, variable->name);
        buffer_append(text, STR(" = "));
        append_value(text, variable);
        buffer_append_byte(text, '\n');
    }
    if (variables->omitted)
        buffer_printf(text, "%*sand %zu more\n", indent, "", variables->omitted);
}

void describe_values(struct buffer *text, const struct php_frame_values *values, int indent)
{
    append_variables(text, &values->arguments, &(struct php_variables){0}, indent);
    append_variables(text, &values->locals, &values->arguments, indent);
}

void describe_query(struct buffer *text, const struct php_query *query, size_t longest)
{
    size_t size = longest;
    while (size > 0 && size < query->text.size && (query->text.data[size] & 0xc0) == 0x80)
        size--;
    text_append_printable(text, str_take(query->text, size));
    if (size < query->text.size)
        buffer_append(text, STR("…"));
}

static void write_variables(struct json_writer *json, const char *key, const char *omitted_key,
                            const struct php_variables *variables);

/* For what JSON has no value of its own for. */
static void write_tagged(struct json_writer *json, const struct php_variable *variable,
                         struct buffer *scratch)
{
    static const char *const types[] = {
        [PHP_FLOAT] = "float",         [PHP_ARRAY] = "array",     [PHP_OBJECT] = "object",
        [PHP_ENUM] = "enum",           [PHP_CLOSURE] = "closure", [PHP_RESOURCE] = "resource",
        [PHP_SENSITIVE] = "sensitive", [PHP_IN_JIT] = "jit",      [PHP_UNKNOWN] = "unreadable"};
    enum php_type type = variable->type;
    jw_open(json, '{');
    jw_string(jw_key(json, "type"), str_of(types[type]));
    if (type == PHP_FLOAT) {
        append_float(scratch, variable->number);
        jw_string(jw_key(json, "value"), buffer_str(scratch));
    } else if (type == PHP_ARRAY || type == PHP_RESOURCE) {
        jw_int(jw_key(json, type == PHP_ARRAY ? "count" : "id"), variable->integer);
    } else if (type == PHP_OBJECT) {
        jw_string(jw_key(json, "class"), variable->text);
        write_variables(json, "properties", "more_properties", &variable->properties);
    } else if (type == PHP_ENUM) {
        jw_string(jw_key(json, "class"), variable->text);
        jw_string(jw_key(json, "case"), variable->detail);
    } else if (type == PHP_CLOSURE) {
        jw_optional(json, "function", variable->text);
        jw_optional(json, "declared", variable->detail);
    }
    jw_close(json, '}');
}

static void write_value(struct json_writer *json, const struct php_variable *variable)
{
    struct buffer text = {0};
    if (variable->type == PHP_NULL) {
        jw_null(json);
    } else if (variable->type == PHP_BOOL) {
        jw_bool(json, variable->integer);
    } else if (variable->type == PHP_INTEGER) {
        jw_int(json, variable->integer);
    } else if (variable->type == PHP_FLOAT && isfinite(variable->number)) {
        jw_double(json, variable->number);
    } else if (variable->type == PHP_STRING) {
        buffer_append(&text, variable->text);
        buffer_append(&text, variable->is_cut ? STR("…") : STR(""));
        jw_string(json, buffer_str(&text));
    } else {
        write_tagged(json, variable, &text);
    }
    buffer_deinit(&text);
}

static void write_variables(struct json_writer *json, const char *key, const char *omitted_key,
                            const struct php_variables *variables)
{
    jw_open(jw_key(json, key), '{');
    for (size_t i = 0; i < variables->count; i++)
        write_value(jw_key_str(json, variables->items[i].name), &variables->items[i]);
    jw_close(json, '}');
    if (variables->omitted)
        jw_int(jw_key(json, omitted_key), (int64_t)variables->omitted);
}

void write_values_as_json(struct json_writer *json, const struct php_frame_values *values)
{
    if (values->has_arguments)
        write_variables(json, "args", "more_args", &values->arguments);
    if (values->has_locals)
        write_variables(json, "locals", "more_locals", &values->locals);
}
