/* Hash tables that map keys to small ids, which are usually indexes into a vector. All zeroes is an
 * empty table. Entries cannot be removed one by one. */
#pragma once

#include "base/arena.h"
#include "base/str.h"
#include "base/vector.h"

#define NO_ID UINT32_MAX

uint64_t hash_bytes(const void *bytes, size_t size);

/* From a 64-bit key to an id. */
struct id_map {
    struct id_map_slot {
        uint64_t key;
        uint32_t id; /* NO_ID in a free slot */
    } * slots;
    size_t count, capacity;
};

void id_map_deinit(struct id_map *map);

/* NO_ID if the key is absent. */
uint32_t id_map_get(const struct id_map *map, uint64_t key);

/* Returns the key's id. A new key is given `fresh_id`, which must not be NO_ID. */
uint32_t id_map_intern(struct id_map *map, uint64_t key, uint32_t fresh_id);

/* Gives the key this id, whether it is new or not. */
void id_map_set(struct id_map *map, uint64_t key, uint32_t id);

static inline uint64_t id_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

/* Distinct byte strings, numbered from 0 in order of arrival. */
struct string_table {
    VECTOR(struct str) strings; /* by id; the bytes never move, and are followed by a NUL */
    struct id_map by_hash;
    struct arena bytes;
};

void string_table_deinit(struct string_table *table);

/* NO_ID if the string is absent. */
uint32_t string_table_find(const struct string_table *table, struct str text);

/* The string's id; a new one is copied. */
uint32_t string_table_intern(struct string_table *table, struct str text);

/* The table's own copy of `text`. */
struct str string_table_keep(struct string_table *table, struct str text);
