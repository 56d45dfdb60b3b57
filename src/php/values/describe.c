#include "php/values/describe.h"

enum { MOST_VARIABLES = 64, MOST_PROPERTIES = 6, SHOWN_BYTES = 100, LONGEST_NAME = 1024 };

static struct php_variables describe_all(const struct describer *describer,
                                         const binding_list *bindings, size_t omitted,
                                         bool are_properties);

/* The start of `text`, without a part of a character. */
static struct str shown_start(struct str text)
{
    size_t size = SHOWN_BYTES;
    while (size < text.size && size > SHOWN_BYTES - 3 && (text.data[size] & 0xc0) == 0x80)
        size--;
    return str_take(text, size);
}

static enum php_type describe_string(const struct describer *describer, uint64_t address,
                                     struct buffer *text, struct php_variable *variable)
{
    uint64_t length;
    /* A secret may begin in the part that is shown, and end after it. */
    if (!zstring_read(describer->reader, address, SHOWN_BYTES + SECRET_START, text, &length))
        return PHP_UNKNOWN;
    struct str start = buffer_str(text);
    if (secrets_occur_in(describer->secrets, start))
        return PHP_SENSITIVE;
    variable->integer = (int64_t)length;
    variable->text = arena_str(describer->arena, shown_start(start));
    variable->is_cut = variable->text.size < length;
    if (!describer->options->show_query)
        variable->text = php_hide_session_ids(variable->text, describer->arena);
    return PHP_STRING;
}

static struct str keep_string(const struct describer *describer, uint64_t address,
                              struct buffer *text)
{
    text->size = 0;
    zstring_read(describer->reader, address, LONGEST_NAME, text, NULL);
    return arena_str(describer->arena, buffer_str(text));
}

static void describe_closure(const struct describer *describer, uint64_t address,
                             struct buffer *text, struct php_variable *variable)
{
    const struct value_reader *reader = describer->reader;
    const struct php_layout *layout = reader->layout;
    uint64_t function = address + layout->closure_function;
    variable->text =
        keep_string(describer, peek_u64(reader, function + layout->function_name), text);
    if (zfunction_is_builtin(reader, function))
        return;
    struct str file =
        keep_string(describer, peek_u64(reader, function + layout->function_file), text);
    variable->detail = arena_printf(describer->arena, "%.*s:%u", STR_ARG(file),
                                    peek_u32(reader, function + layout->function_first_line));
}

static enum php_type describe_object(const struct describer *describer, uint64_t address,
                                     bool is_property, struct buffer *text,
                                     struct php_variable *variable)
{
    const struct value_reader *reader = describer->reader;
    struct zobject object;
    struct zclass class;
    struct zval name;
    if (!zobject_read(reader, address, &object) || !zclass_read(reader, object.class, &class) ||
        !zclass_read_name(reader, object.class, text))
        return PHP_UNKNOWN;
    if (str_equal(buffer_str(text), STR("SensitiveParameterValue")))
        return PHP_SENSITIVE;
    if (str_equal(buffer_str(text), STR("Closure"))) {
        describe_closure(describer, address, text, variable);
        return PHP_CLOSURE;
    }
    variable->text = arena_str(describer->arena, buffer_str(text));
    if (class.is_enum && zval_read(reader, object.slots, &name) && name.type == ZVAL_STRING) {
        variable->detail = keep_string(describer, name.address, text);
        return PHP_ENUM;
    }
    binding_list properties = {0};
    size_t omitted = bindings_of_properties(reader, &object, is_property ? 0 : MOST_PROPERTIES,
                                            describer->arena, &properties);
    variable->properties = describe_all(describer, &properties, omitted, true);
    vector_deinit(&properties);
    return PHP_OBJECT;
}

/* Fills in all but the variable's name and type. */
static enum php_type describe_value(const struct describer *describer, struct zval value,
                                    bool is_property, struct buffer *text,
                                    struct php_variable *variable)
{
    const struct value_reader *reader = describer->reader;
    struct ztable table;
    switch (value.type) {
    case ZVAL_NULL:
        return PHP_NULL;
    case ZVAL_FALSE:
    case ZVAL_TRUE:
        variable->integer = value.type == ZVAL_TRUE;
        return PHP_BOOL;
    case ZVAL_INTEGER:
        variable->integer = value.integer;
        return PHP_INTEGER;
    case ZVAL_FLOAT:
        variable->number = value.number;
        return PHP_FLOAT;
    case ZVAL_STRING:
        return describe_string(describer, value.address, text, variable);
    case ZVAL_ARRAY:
        if (!ztable_read(reader, value.address, &table))
            return PHP_UNKNOWN;
        variable->integer = table.count;
        return PHP_ARRAY;
    case ZVAL_OBJECT:
        return describe_object(describer, value.address, is_property, text, variable);
    case ZVAL_RESOURCE:
        variable->integer = peek_u32(reader, value.address + reader->layout->resource_id);
        return PHP_RESOURCE;
    default:
        return PHP_UNKNOWN;
    }
}

static struct php_variables describe_all(const struct describer *describer,
                                         const binding_list *bindings, size_t omitted,
                                         bool are_properties)
{
    size_t count = bindings->count < MOST_VARIABLES ? bindings->count : MOST_VARIABLES;
    struct php_variable *variables = arena_alloc(describer->arena, count * sizeof *variables);
    struct buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        const struct binding *binding = &bindings->items[i];
        text.size = 0;
        variables[i].name = binding->name;
        variables[i].type =
            secrets_include(describer->secrets, binding)
                ? PHP_SENSITIVE
                : describe_value(describer, binding->value, are_properties, &text, &variables[i]);
    }
    buffer_deinit(&text);
    return (struct php_variables){variables, count, omitted + bindings->count - count};
}

const struct php_frame_values *describe_frame(const struct describer *describer, uint64_t address)
{
    struct zframe frame;
    if (!zframe_read(describer->reader, address, &frame))
        return NULL;
    struct php_frame_values *values = arena_alloc(describer->arena, sizeof *values);
    binding_list bindings = {0};
    values->has_arguments = describer->options->arguments;
    if (values->has_arguments) {
        size_t omitted =
            bindings_of_arguments(describer->reader, &frame, describer->arena, &bindings);
        values->arguments = describe_all(describer, &bindings, omitted, false);
    }
    values->has_locals = describer->options->locals && !frame.is_builtin;
    if (values->has_locals) {
        size_t omitted =
            bindings_of_variables(describer->reader, &frame, describer->arena, &bindings);
        values->locals = describe_all(describer, &bindings, omitted, false);
    }
    vector_deinit(&bindings);
    return values;
}
