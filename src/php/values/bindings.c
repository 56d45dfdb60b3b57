#include "php/values/bindings.h"

#include "php/values/sensitive.h"

enum { MOST_SLOTS = 1024, LONGEST_NAME = 256 };

#define SUPERGLOBALS "GLOBALS _COOKIE _ENV _FILES _GET _POST _REQUEST _SERVER _SESSION"

struct lister {
    const struct value_reader *reader;
    struct arena *arena;
    binding_list *list;
    size_t most, omitted;
    struct buffer name; /* of the next binding */
};

static struct lister start(const struct value_reader *reader, size_t most, struct arena *arena,
                           binding_list *list)
{
    list->count = 0;
    return (struct lister){.reader = reader, .arena = arena, .list = list, .most = most};
}

static size_t finish(struct lister *lister)
{
    buffer_deinit(&lister->name);
    return lister->omitted;
}

/* How many of `count` slots to look at. The others count as omitted. */
static uint32_t within_bounds(struct lister *lister, uint32_t count)
{
    lister->omitted += count > MOST_SLOTS ? count - MOST_SLOTS : 0;
    return count > MOST_SLOTS ? MOST_SLOTS : count;
}

static void add(struct lister *lister, uint64_t slot, bool is_sensitive)
{
    struct binding binding = {.slot = slot, .is_sensitive = is_sensitive};
    struct str name = buffer_str(&lister->name);
    lister->name.size = 0;
    bool is_read = zval_read(lister->reader, slot, &binding.value);
    if (is_read && binding.value.type == ZVAL_INDIRECT)
        binding.slot = binding.value.address;
    if (!is_read || !zval_follow(lister->reader, &binding.value))
        binding.value.type = ZVAL_INTERNAL;
    if (binding.value.type == ZVAL_UNDEFINED)
        return;
    if (lister->list->count == lister->most) {
        lister->omitted++;
        return;
    }
    binding.name = arena_str(lister->arena, name);
    vector_push(lister->list, binding);
}

enum table_kind { OF_VARIABLES, OF_PROPERTIES, OF_ARGUMENTS, OF_SENSITIVE_ARGUMENTS };

static void add_table(struct lister *lister, uint64_t address, enum table_kind kind)
{
    const struct value_reader *reader = lister->reader;
    struct ztable table;
    if (!address || !ztable_read(reader, address, &table))
        return;
    uint32_t count = within_bounds(lister, table.used);
    struct ztable_entry entry;
    for (uint32_t i = 0; i < count && ztable_read_entry(reader, &table, i, &entry); i++) {
        bool is_declared = kind == OF_PROPERTIES && entry.value.type == ZVAL_INDIRECT;
        lister->name.size = 0;
        if (entry.value.type == ZVAL_UNDEFINED || is_declared)
            continue;
        if (!entry.key)
            buffer_printf(&lister->name, "%jd", (intmax_t)entry.index);
        else if (!zstring_read(reader, entry.key, LONGEST_NAME, &lister->name, NULL))
            continue;
        if (kind != OF_VARIABLES || !str_is_one_of(buffer_str(&lister->name), SUPERGLOBALS))
            add(lister, table.slots + (uint64_t)i * table.slot_size,
                kind == OF_SENSITIVE_ARGUMENTS);
    }
}

static struct binding *find(const binding_list *list, struct str name)
{
    vector_each (binding, list)
        if (str_equal(binding->name, name))
            return binding;
    return NULL;
}

/* While a frame has a table of symbols, only that is current: an included file takes over the
 * variables that it uses, and leaves stale copies in the slots of its includer. */
static void add_parameters(struct lister *lister, const struct zframe *frame)
{
    const struct value_reader *reader = lister->reader;
    binding_list symbols = {0};
    if (frame->symbols && frame->parameter_count)
        bindings_of_variables(reader, frame, lister->arena, &symbols);
    uint32_t count = frame->parameter_count;
    if (frame->is_builtin && frame->argument_count < count)
        count = frame->argument_count;
    count = within_bounds(lister, count);
    for (uint32_t i = 0; i < count; i++) {
        lister->name.size = 0;
        if (!zfunction_read_parameter_name(reader, frame->function, i, &lister->name))
            continue;
        const struct binding *symbol = find(&symbols, buffer_str(&lister->name));
        if (symbol || !frame->symbols)
            add(lister, symbol ? symbol->slot : zframe_argument(reader, frame, i),
                is_sensitive_parameter(reader, frame->function, i));
    }
    vector_deinit(&symbols);
}

static void add_extra_arguments(struct lister *lister, const struct zframe *frame)
{
    const struct value_reader *reader = lister->reader;
    uint32_t first = frame->parameter_count;
    bool is_sensitive =
        frame->is_variadic && is_sensitive_parameter(reader, frame->function, first);
    uint32_t count =
        within_bounds(lister, frame->argument_count > first ? frame->argument_count - first : 0);
    for (uint32_t i = 0; i < count; i++) {
        lister->name.size = 0;
        if (frame->is_variadic &&
            zfunction_read_parameter_name(reader, frame->function, first, &lister->name))
            buffer_printf(&lister->name, "[%u]", i);
        else
            buffer_printf(&lister->name, "#%u", first + i + 1);
        add(lister, zframe_argument(reader, frame, first + i), is_sensitive);
    }
    add_table(lister, frame->named_arguments, is_sensitive ? OF_SENSITIVE_ARGUMENTS : OF_ARGUMENTS);
}

size_t bindings_of_arguments(const struct value_reader *reader, const struct zframe *frame,
                             struct arena *arena, binding_list *list)
{
    struct lister lister = start(reader, MOST_SLOTS, arena, list);
    add_parameters(&lister, frame);
    add_extra_arguments(&lister, frame);
    return finish(&lister);
}

static void mark_sensitive_variables(struct lister *lister, const struct zframe *frame)
{
    for (uint32_t i = 0; i < frame->parameter_count + frame->is_variadic && i < MOST_SLOTS; i++) {
        lister->name.size = 0;
        if (!is_sensitive_parameter(lister->reader, frame->function, i) ||
            !zfunction_read_variable_name(lister->reader, frame->function, i, &lister->name))
            continue;
        struct binding *binding = find(lister->list, buffer_str(&lister->name));
        if (binding)
            binding->is_sensitive = true;
    }
}

size_t bindings_of_variables(const struct value_reader *reader, const struct zframe *frame,
                             struct arena *arena, binding_list *list)
{
    struct lister lister = start(reader, MOST_SLOTS, arena, list);
    if (frame->this_object)
        vector_push(list, (struct binding){.name = STR("this"),
                                           .value = {ZVAL_OBJECT, {frame->this_object}}});
    add_table(&lister, frame->symbols, OF_VARIABLES);
    uint32_t count = frame->symbols ? 0 : within_bounds(&lister, frame->variable_count);
    for (uint32_t i = 0; i < count; i++)
        if (zfunction_read_variable_name(reader, frame->function, i, &lister.name))
            add(&lister, frame->slots + (uint64_t)i * reader->layout->value_size, false);
    mark_sensitive_variables(&lister, frame);
    return finish(&lister);
}

size_t bindings_of_properties(const struct value_reader *reader, const struct zobject *object,
                              size_t most, struct arena *arena, binding_list *list)
{
    const struct php_layout *layout = reader->layout;
    struct lister lister = start(reader, most, arena, list);
    struct zclass class;
    if (!zclass_read(reader, object->class, &class))
        return 0;
    uint32_t count = within_bounds(&lister, class.slot_count);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t property = zclass_slot_property(reader, &class, i);
        if (property &&
            zproperty_read_name(reader, peek_u64(reader, property + layout->property_name),
                                &lister.name))
            add(&lister, object->slots + (uint64_t)i * layout->value_size, false);
    }
    add_table(&lister, object->properties, OF_PROPERTIES);
    vector_each (binding, list)
        binding->is_sensitive = is_sensitive_property(reader, object->class, binding->name);
    return finish(&lister);
}
