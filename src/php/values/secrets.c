#include "php/values/secrets.h"

#include "php/values/sensitive.h"

enum { MOST_SECRETS = 1024, DEEPEST = 3, SHORTEST_PART = 4 };

void secrets_deinit(struct secrets *secrets)
{
    vector_deinit(&secrets->values);
    vector_deinit(&secrets->strings);
    vector_deinit(&secrets->slots);
    arena_deinit(&secrets->arena);
}

static bool has_value(const struct secrets *secrets, struct zval value)
{
    vector_each (secret, &secrets->values)
        if (secret->type == value.type && secret->address == value.address)
            return true;
    return false;
}

static void add_value(struct secrets *secrets, const struct value_reader *reader, struct zval value,
                      int depth);

static void add_string(struct secrets *secrets, const struct value_reader *reader, uint64_t address)
{
    struct buffer text = {0};
    if (zstring_read(reader, address, SECRET_START, &text, NULL) && text.size)
        vector_push(&secrets->strings, arena_str(&secrets->arena, buffer_str(&text)));
    buffer_deinit(&text);
}

static void add_elements(struct secrets *secrets, const struct value_reader *reader,
                         const struct ztable *table, int depth)
{
    struct ztable_entry entry;
    secrets->is_full |= table->used > MOST_SECRETS;
    for (uint32_t i = 0; i < table->used && !secrets->is_full; i++)
        if (ztable_read_entry(reader, table, i, &entry) && zval_follow(reader, &entry.value))
            add_value(secrets, reader, entry.value, depth);
}

static void add_properties(struct secrets *secrets, const struct value_reader *reader,
                           const struct zobject *object, int depth)
{
    binding_list properties = {0};
    secrets->is_full |=
        bindings_of_properties(reader, object, MOST_SECRETS, &secrets->arena, &properties) > 0;
    vector_each (property, &properties)
        add_value(secrets, reader, property->value, depth);
    vector_deinit(&properties);
}

static void add_value(struct secrets *secrets, const struct value_reader *reader, struct zval value,
                      int depth)
{
    struct ztable table;
    struct zobject object;
    secrets->is_full |= secrets->values.count == MOST_SECRETS;
    if (secrets->is_full || value.type < ZVAL_INTEGER || has_value(secrets, value))
        return;
    /* All empty arrays are one and the same. */
    if (value.type == ZVAL_ARRAY && (!ztable_read(reader, value.address, &table) || !table.count))
        return;
    vector_push(&secrets->values, value);
    if (value.type == ZVAL_STRING)
        add_string(secrets, reader, value.address);
    else if (value.type == ZVAL_INTEGER)
        vector_push(&secrets->strings,
                    arena_printf(&secrets->arena, "%jd", (intmax_t)value.integer));
    else if (depth < DEEPEST && value.type == ZVAL_ARRAY)
        add_elements(secrets, reader, &table, depth + 1);
    else if (depth < DEEPEST && value.type == ZVAL_OBJECT &&
             zobject_read(reader, value.address, &object))
        add_properties(secrets, reader, &object, depth + 1);
}

void secrets_add_frame(struct secrets *secrets, const struct value_reader *reader, uint64_t address)
{
    struct zframe frame;
    if (secrets->is_full || !zframe_read(reader, address, &frame) ||
        !may_have_sensitive_parameter(reader, &frame))
        return;
    binding_list arguments = {0};
    struct arena names = {0};
    size_t omitted = bindings_of_arguments(reader, &frame, &names, &arguments);
    vector_each (argument, &arguments) {
        if (!argument->is_sensitive)
            continue;
        secrets->is_full |= omitted > 0;
        if (frame.symbols)
            vector_push(&secrets->slots, argument->slot);
        add_value(secrets, reader, argument->value, 0);
    }
    vector_deinit(&arguments);
    arena_deinit(&names);
}

bool secrets_include(const struct secrets *secrets, const struct binding *binding)
{
    vector_each (slot, &secrets->slots)
        if (*slot == binding->slot)
            return true;
    return secrets->is_full || binding->is_sensitive || has_value(secrets, binding->value);
}

bool secrets_occur_in(const struct secrets *secrets, struct str text)
{
    vector_each (secret, &secrets->strings)
        if (secret->size < SHORTEST_PART ? str_equal(text, *secret) : str_contains(text, *secret))
            return true;
    return secrets->is_full;
}
