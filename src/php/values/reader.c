#include "php/values/reader.h"

enum {
    LONGEST_NAME = 1024,
    MOST_SLOTS = 1 << 24, /* of a frame or an object */
    LARGEST_PREFIX = 64 * 1024,
    TEXT_STEP = 256, /* divides the size of a page */
};

#define LONGEST_STRING ((uint64_t)1 << 40)

static bool read_u32(const struct value_reader *reader, uint64_t address, uint32_t *value)
{
    return memory_read(reader->memory, address, sizeof *value, value);
}

static bool read_u64(const struct value_reader *reader, uint64_t address, uint64_t *value)
{
    return memory_read(reader->memory, address, sizeof *value, value);
}

uint8_t peek_u8(const struct value_reader *reader, uint64_t address)
{
    uint8_t value;
    return memory_read(reader->memory, address, sizeof value, &value) ? value : 0;
}

uint32_t peek_u32(const struct value_reader *reader, uint64_t address)
{
    uint32_t value;
    return read_u32(reader, address, &value) ? value : 0;
}

uint64_t peek_u64(const struct value_reader *reader, uint64_t address)
{
    uint64_t value;
    return read_u64(reader, address, &value) ? value : 0;
}

static bool is_pointer(uint64_t address)
{
    return address && address % sizeof(uint64_t) == 0;
}

bool zval_read(const struct value_reader *reader, uint64_t address, struct zval *value)
{
    const struct php_layout *layout = reader->layout;
    uint8_t type;
    if (!is_pointer(address) ||
        !read_u64(reader, address + layout->value_string, &value->address) ||
        !memory_read(reader->memory, address + layout->value_type, sizeof type, &type))
        return false;
    if (type <= ZVAL_REFERENCE)
        value->type = (enum zval_type)type;
    else
        value->type = type == layout->value_type_indirect ? ZVAL_INDIRECT : ZVAL_INTERNAL;
    return true;
}

bool zval_follow(const struct value_reader *reader, struct zval *value)
{
    if (value->type == ZVAL_INDIRECT && !zval_read(reader, value->address, value))
        return false;
    if (value->type == ZVAL_REFERENCE &&
        !zval_read(reader, value->address + reader->layout->reference_value, value))
        return false;
    return value->type < ZVAL_REFERENCE;
}

/* Whatever PHP counts references to begins with the count, and then its type in four bits. */
static bool is_counted(const struct value_reader *reader, uint64_t address, enum zval_type type)
{
    return is_pointer(address) && (peek_u8(reader, address + sizeof(uint32_t)) & 0xf) == type;
}

bool zstring_read(const struct value_reader *reader, uint64_t address, size_t limit,
                  struct buffer *text, uint64_t *length)
{
    uint64_t whole;
    if (!is_counted(reader, address, ZVAL_STRING) ||
        !read_u64(reader, address + reader->layout->string_length, &whole) ||
        whole > LONGEST_STRING)
        return false;
    size_t size = whole < limit ? whole : limit;
    if (size && !memory_read(reader->memory, address + reader->layout->string_bytes, size,
                             buffer_reserve(text, size)))
        return false;
    text->size += size;
    if (length)
        *length = whole;
    return true;
}

bool cstring_read(const struct value_reader *reader, uint64_t address, size_t limit,
                  struct buffer *text)
{
    size_t start = text->size;
    while (address && text->size - start <= limit) {
        size_t step = TEXT_STEP - address % TEXT_STEP;
        char *room = buffer_reserve(text, step);
        size_t size = memory_read_some(reader->memory, address, step, room);
        size_t length = strnlen(room, size);
        text->size += length;
        if (length < size && text->size - start <= limit)
            return true;
        if (size < step)
            break;
        address += step;
    }
    text->size = start;
    return false;
}

bool ztable_read(const struct value_reader *reader, uint64_t address, struct ztable *table)
{
    const struct php_layout *layout = reader->layout;
    uint32_t flags, mask;
    if (!is_pointer(address) || !read_u32(reader, address + layout->table_flags, &flags) ||
        !read_u32(reader, address + layout->table_mask, &mask) ||
        !read_u64(reader, address + layout->table_slots, &table->slots) ||
        !read_u32(reader, address + layout->table_used, &table->used) ||
        !read_u32(reader, address + layout->table_count, &table->count) ||
        !read_u32(reader, address + layout->table_capacity, &table->capacity))
        return false;
    table->packed = flags & layout->table_flag_packed;
    table->slot_size = table->packed ? layout->table_packed_slot_size : layout->bucket_size;
    table->hash_size = -mask * (uint32_t)sizeof(uint32_t);
    if (flags & layout->table_flag_uninitialized)
        table->capacity = table->hash_size = 0;
    return (int32_t)mask < 0 && table->count <= table->used && table->used <= table->capacity;
}

bool ztable_read_entry(const struct value_reader *reader, const struct ztable *table, uint32_t slot,
                       struct ztable_entry *entry)
{
    uint64_t address = table->slots + (uint64_t)slot * table->slot_size, index = slot;
    entry->key = 0;
    if (!table->packed && (!read_u64(reader, address + reader->layout->bucket_key, &entry->key) ||
                           !read_u64(reader, address + reader->layout->bucket_index, &index)))
        return false;
    entry->index = (int64_t)index;
    return zval_read(reader, address, &entry->value);
}

bool zobject_read(const struct value_reader *reader, uint64_t address, struct zobject *object)
{
    const struct php_layout *layout = reader->layout;
    object->slots = address + layout->object_slots;
    return is_counted(reader, address, ZVAL_OBJECT) &&
           read_u32(reader, address + layout->object_handle, &object->handle) &&
           read_u64(reader, address + layout->object_class, &object->class) &&
           read_u64(reader, address + layout->object_handlers, &object->handlers) &&
           read_u64(reader, address + layout->object_properties, &object->properties) &&
           is_pointer(object->class) && is_pointer(object->handlers);
}

uint64_t zobject_start(const struct value_reader *reader, uint64_t address)
{
    uint64_t handlers = peek_u64(reader, address + reader->layout->object_handlers);
    uint32_t prefix = peek_u32(reader, handlers + reader->layout->handlers_offset);
    return prefix <= LARGEST_PREFIX ? address - prefix : address;
}

bool zclass_read(const struct value_reader *reader, uint64_t address, struct zclass *class)
{
    const struct php_layout *layout = reader->layout;
    class->is_builtin = peek_u8(reader, address + layout->class_type) == layout->class_type_builtin;
    class->is_enum = peek_u32(reader, address + layout->class_flags) & layout->class_flag_enum;
    return is_pointer(address) && read_u64(reader, address + layout->class_name, &class->name) &&
           read_u64(reader, address + layout->class_parent, &class->parent) &&
           read_u64(reader, address + layout->class_constructor, &class->constructor) &&
           read_u64(reader, address + layout->class_slot_properties, &class->slot_properties) &&
           read_u32(reader, address + layout->class_slot_count, &class->slot_count) &&
           is_pointer(class->name) && class->slot_count <= MOST_SLOTS;
}

bool zclass_read_name(const struct value_reader *reader, uint64_t address, struct buffer *name)
{
    size_t start = name->size;
    uint64_t string = peek_u64(reader, address + reader->layout->class_name);
    if (!zstring_read(reader, string, LONGEST_NAME, name, NULL) || name->size == start)
        return false;
    name->size = start + strnlen(name->data + start, name->size - start);
    return true;
}

uint64_t zclass_slot_property(const struct value_reader *reader, const struct zclass *class,
                              uint32_t slot)
{
    uint64_t table = class->slot_properties;
    return table ? peek_u64(reader, table + slot * sizeof(uint64_t)) : 0;
}

bool zproperty_read_name(const struct value_reader *reader, uint64_t string, struct buffer *name)
{
    size_t start = name->size;
    if (!zstring_read(reader, string, LONGEST_NAME, name, NULL))
        return false;
    if (name->size == start || name->data[start] != '\0')
        return true;
    const char *bare = (char *)memrchr(name->data + start, '\0', name->size - start) + 1;
    size_t size = (size_t)(name->data + name->size - bare);
    memmove(name->data + start, bare, size);
    name->size = start + size;
    return true;
}

bool zfunction_is_builtin(const struct value_reader *reader, uint64_t function)
{
    const struct php_layout *layout = reader->layout;
    return peek_u8(reader, function + layout->function_type) == layout->function_type_builtin;
}

bool zframe_read(const struct value_reader *reader, uint64_t address, struct zframe *frame)
{
    const struct php_layout *layout = reader->layout;
    uint64_t function = peek_u64(reader, address + layout->frame_function);
    uint32_t flags, function_flags;
    if (!is_pointer(function) || !read_u32(reader, address + layout->frame_flags, &flags) ||
        !read_u32(reader, function + layout->function_flags, &function_flags))
        return false;
    *frame = (struct zframe){
        .function = function,
        .slots = address + layout->frame_slots,
        .argument_count = peek_u32(reader, address + layout->frame_argument_count),
        .parameter_count = peek_u32(reader, function + layout->function_parameter_count),
        .is_builtin = zfunction_is_builtin(reader, function),
        .is_variadic = function_flags & layout->function_flag_variadic,
    };
    if (flags & layout->frame_flag_this)
        frame->this_object = peek_u64(reader, address + layout->frame_this);
    if (flags & layout->frame_flag_symbols)
        frame->symbols = peek_u64(reader, address + layout->frame_symbols);
    if (flags & layout->frame_flag_named_arguments)
        frame->named_arguments = peek_u64(reader, address + layout->frame_named_arguments);
    if (!frame->is_builtin) {
        frame->variable_count = peek_u32(reader, function + layout->function_variable_count);
        frame->temporary_count = peek_u32(reader, function + layout->function_temporary_count);
    }
    return frame->argument_count <= MOST_SLOTS && frame->parameter_count <= MOST_SLOTS &&
           frame->variable_count <= MOST_SLOTS && frame->temporary_count <= MOST_SLOTS;
}

uint64_t zframe_argument(const struct value_reader *reader, const struct zframe *frame,
                         uint32_t index)
{
    uint64_t slot = index;
    if (!frame->is_builtin && index >= frame->parameter_count)
        slot = slot - frame->parameter_count + frame->variable_count + frame->temporary_count;
    return frame->slots + slot * reader->layout->value_size;
}

bool zfunction_read_variable_name(const struct value_reader *reader, uint64_t function,
                                  uint32_t index, struct buffer *name)
{
    uint64_t names = peek_u64(reader, function + reader->layout->function_variables);
    uint64_t string = peek_u64(reader, names + index * sizeof(uint64_t));
    return zstring_read(reader, string, LONGEST_NAME, name, NULL);
}

bool zfunction_read_parameter_name(const struct value_reader *reader, uint64_t function,
                                   uint32_t index, struct buffer *name)
{
    const struct php_layout *layout = reader->layout;
    uint64_t parameters = peek_u64(reader, function + layout->function_parameters);
    uint64_t text = peek_u64(reader, parameters + (uint64_t)index * layout->parameter_size +
                                         layout->parameter_name);
    uint32_t flags = peek_u32(reader, function + layout->function_flags);
    if (layout->builtin_names_are_c_strings && zfunction_is_builtin(reader, function) &&
        !(flags & layout->function_flag_user_parameters))
        return cstring_read(reader, text, LONGEST_NAME, name);
    return zstring_read(reader, text, LONGEST_NAME, name, NULL);
}
