#include "php/fastcgi.h"

/* PHP declares these structs in main/fastcgi.c and in no header, so they are written out here and
 * not generated. In case they have changed, a variable is accepted only if its hash, name, length
 * and final NUL are all where they should be. */
enum { SLOT_COUNT = 128, LONGEST_CHAIN = 64, LONGEST_NAME = 32 };

struct fastcgi_request {
    int32_t socket_and_state[9];
    uint64_t output_header, output_position;
    uint8_t output[8192], end_record[16];
    uint64_t hooks[3];
    int32_t has_variables;
    uint64_t slots[SLOT_COUNT];
};

struct fastcgi_variable {
    uint32_t hash, name_length;
    uint64_t name;
    uint32_t value_length;
    uint64_t value, next_in_slot;
};

/* PHP's hash of a variable's name, valid for names of three bytes or more. */
static uint32_t hash_name(struct str name)
{
    const uint8_t *bytes = (const uint8_t *)name.data;
    return (bytes[3] << 2) + (bytes[name.size - 2] << 4) + (bytes[name.size - 1] << 2) +
           (uint32_t)name.size;
}

static bool is_named(struct read_cache *reads, const struct fastcgi_variable *variable,
                     struct str name)
{
    char found[LONGEST_NAME];
    if (variable->hash != hash_name(name) || variable->name_length != name.size ||
        name.size > sizeof found)
        return false;
    read_bytes(reads, variable->name, name.size, found);
    return str_equal((struct str){found, name.size}, name);
}

bool fastcgi_read_variable(struct read_cache *reads, uint64_t request, struct str name,
                           size_t limit, struct buffer *value)
{
    reads->failed = false;
    uint64_t slot = request + offsetof(struct fastcgi_request, slots) +
                    hash_name(name) % SLOT_COUNT * sizeof(uint64_t);
    read_cache_prefetch(reads, slot, sizeof(uint64_t));
    if (read_u32(reads, request + offsetof(struct fastcgi_request, has_variables)) != 1)
        return false;

    struct fastcgi_variable variable = {.next_in_slot = read_u64(reads, slot)};
    for (unsigned step = 0; step < LONGEST_CHAIN && variable.next_in_slot; step++) {
        read_bytes(reads, variable.next_in_slot, sizeof variable, &variable);
        if (!is_named(reads, &variable, name))
            continue;
        size_t start = value->size, size = variable.value_length;
        read_c_string(reads, variable.value, size < limit ? size + 1 : limit, value);
        return !reads->failed && value->size - start == (size < limit ? size : limit);
    }
    return false;
}
