#include "php/layout_check.h"

enum { EXCEPTION_PROPERTIES = 7, EXCEPTION_PARAMETERS = 3 };

/* A zend_stack. Layouts give the offset of its last member. */
struct engine_stack {
    uint32_t element_size, count, capacity;
    uint64_t elements;
};

static bool is_table(const struct value_reader *reader, uint64_t address, uint32_t least_count)
{
    struct ztable table;
    return (peek_u8(reader, address + sizeof(uint32_t)) & 0xf) == ZVAL_ARRAY &&
           ztable_read(reader, address, &table) && table.count >= least_count;
}

static bool has_exception_names(const struct value_reader *reader, const struct zclass *class)
{
    uint64_t property = zclass_slot_property(reader, class, 1);
    struct buffer names = {0};
    bool has = zproperty_read_name(
                   reader, peek_u64(reader, property + reader->layout->property_name), &names) &&
               zfunction_read_parameter_name(reader, class->constructor, 2, &names) &&
               str_equal(buffer_str(&names), STR("stringprevious"));
    buffer_deinit(&names);
    return has;
}

bool layout_fits_values(const struct value_reader *reader, uint64_t exception_class)
{
    const struct php_layout *layout = reader->layout;
    struct zclass class;
    if (!zclass_read(reader, exception_class, &class) || !class.is_builtin || class.parent ||
        class.slot_count != EXCEPTION_PROPERTIES)
        return false;
    uint64_t second = zclass_slot_property(reader, &class, 1);
    return is_table(reader, exception_class + layout->class_properties, EXCEPTION_PROPERTIES) &&
           peek_u64(reader, second + layout->property_class) == exception_class &&
           peek_u32(reader, second + layout->property_offset) ==
               layout->object_slots + layout->value_size &&
           peek_u32(reader, class.constructor + layout->function_parameter_count) ==
               EXCEPTION_PARAMETERS &&
           has_exception_names(reader, &class);
}

static bool is_stack_of_values(const struct value_reader *reader, uint64_t elements)
{
    return peek_u32(reader, elements - offsetof(struct engine_stack, elements)) ==
           reader->layout->value_size;
}

bool layout_fits_roots(const struct value_reader *reader, uint64_t executor, uint64_t compiler)
{
    const struct php_layout *layout = reader->layout;
    return is_table(reader, peek_u64(reader, executor + layout->executor_functions), 1) &&
           is_table(reader, peek_u64(reader, executor + layout->executor_classes), 1) &&
           is_table(reader, peek_u64(reader, executor + layout->executor_constants), 1) &&
           is_table(reader, executor + layout->executor_symbols, 0) &&
           is_table(reader, executor + layout->executor_resources, 0) &&
           is_table(reader, compiler + layout->compiler_strings, 0) &&
           is_stack_of_values(reader, executor + layout->executor_error_handlers) &&
           is_stack_of_values(reader, executor + layout->executor_exception_handlers) &&
           peek_u64(reader, executor + layout->executor_objects) &&
           peek_u32(reader, executor + layout->executor_object_count);
}
