#include "php/values/sensitive.h"

enum { LONGEST_NAME = 1024, MOST_ATTRIBUTES = 4096, MOST_PARAMETERS = 256, MOST_ANCESTORS = 32 };

/* By the start of a builtin's name, without its class. */
static const struct {
    const char *prefix, *parameters;
} builtins[] = {
    {"", "password passphrase private_key secret_key"},
    {"crypt", "string"},
    {"hash_", "key known_string user_string"},
    {"ldap_exop_passwd", "old_password new_password"},
    {"openssl_", "key data decrypted_data output certificate"},
    {"sodium_", "key key_pair client_key_pair server_key_pair message seed string string1 string2"},
};

static bool is_listed_builtin(const struct value_reader *reader, uint64_t function, uint32_t index)
{
    struct buffer name = {0}, parameter = {0};
    uint64_t string = peek_u64(reader, function + reader->layout->function_name);
    bool listed = !zstring_read(reader, string, LONGEST_NAME, &name, NULL) ||
                  !zfunction_read_parameter_name(reader, function, index, &parameter);
    for (size_t i = 0; !listed && i < ARRAY_SIZE(builtins); i++)
        listed = str_starts_with(buffer_str(&name), str_of(builtins[i].prefix)) &&
                 str_is_one_of(buffer_str(&parameter), builtins[i].parameters);
    buffer_deinit(&name);
    buffer_deinit(&parameter);
    return listed;
}

/* In a namespace that doesn't import it, the name means another class to PHP. The author's wish is
 * still plain. */
static bool names_the_attribute(const struct value_reader *reader, uint64_t string)
{
    struct buffer name = {0};
    buffer_append_byte(&name, '\\');
    bool matches = !zstring_read(reader, string, LONGEST_NAME, &name, NULL) ||
                   str_ends_with(buffer_str(&name), STR("\\sensitiveparameter"));
    buffer_deinit(&name);
    return matches;
}

/* 0 for none, as always on PHP 7. */
static uint64_t attributes_of(const struct value_reader *reader, uint64_t function)
{
    uint32_t offset = reader->layout->function_attributes;
    return offset ? peek_u64(reader, function + offset) : 0;
}

static bool has_attribute(const struct value_reader *reader, uint64_t function, uint32_t index)
{
    const struct php_layout *layout = reader->layout;
    uint64_t address = attributes_of(reader, function);
    struct ztable attributes;
    if (!address)
        return false;
    if (!ztable_read(reader, address, &attributes) || attributes.used > MOST_ATTRIBUTES)
        return true;
    for (uint32_t slot = 0; slot < attributes.used; slot++) {
        struct ztable_entry entry;
        uint32_t target; /* 0 is the function itself */
        if (!ztable_read_entry(reader, &attributes, slot, &entry) ||
            !memory_read(reader->memory, entry.value.address + layout->attribute_target,
                         sizeof target, &target))
            return true;
        uint64_t name = peek_u64(reader, entry.value.address + layout->attribute_name);
        if (target == index + 1 && names_the_attribute(reader, name))
            return true;
    }
    return false;
}

bool may_have_sensitive_parameter(const struct value_reader *reader, const struct zframe *frame)
{
    return frame->is_builtin || attributes_of(reader, frame->function);
}

bool is_sensitive_parameter(const struct value_reader *reader, uint64_t function, uint32_t index)
{
    return has_attribute(reader, function, index) ||
           (zfunction_is_builtin(reader, function) && is_listed_builtin(reader, function, index));
}

static bool has_sensitive_parameter(const struct value_reader *reader, uint64_t function,
                                    struct str name)
{
    const struct php_layout *layout = reader->layout;
    if (!function || !attributes_of(reader, function))
        return false;
    uint32_t count = peek_u32(reader, function + layout->function_parameter_count);
    count +=
        !!(peek_u32(reader, function + layout->function_flags) & layout->function_flag_variadic);
    struct buffer parameter = {0};
    bool found = count > MOST_PARAMETERS;
    for (uint32_t i = 0; !found && i < count; i++) {
        parameter.size = 0;
        found = zfunction_read_parameter_name(reader, function, i, &parameter) &&
                str_equal(buffer_str(&parameter), name) && has_attribute(reader, function, i);
    }
    buffer_deinit(&parameter);
    return found;
}

bool is_sensitive_property(const struct value_reader *reader, uint64_t class, struct str name)
{
    struct zclass ancestor = {.parent = class};
    for (int i = 0; ancestor.parent; i++)
        if (i == MOST_ANCESTORS || !zclass_read(reader, ancestor.parent, &ancestor) ||
            has_sensitive_parameter(reader, ancestor.constructor, name))
            return true;
    return false;
}
