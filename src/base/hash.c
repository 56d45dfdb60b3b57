#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 16 };

uint64_t hash_bytes(const void *bytes, size_t size)
{
    return size ? XXH3_64bits(bytes, size) : 0;
}

void id_map_deinit(struct id_map *map)
{
    free(map->slots);
    *map = (struct id_map){0};
}

/* The slot that holds `key`, or the free one where it belongs. */
static struct id_map_slot *slot_for(const struct id_map *map, uint64_t key)
{
    /* Keys are often addresses or pairs of small numbers: spread every bit over the index. */
    uint64_t mixed = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    for (size_t index = mixed >> 32;; index++) {
        struct id_map_slot *slot = &map->slots[index & (map->capacity - 1)];
        if (slot->id == NO_ID || slot->key == key)
            return slot;
    }
}

static void grow(struct id_map *map)
{
    struct id_map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    map->slots = xreallocarray(NULL, map->capacity, sizeof *map->slots);
    memset(map->slots, 0xff, map->capacity * sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].id != NO_ID)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

static struct id_map_slot *claim(struct id_map *map, uint64_t key, uint32_t fresh_id)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct id_map_slot *slot = slot_for(map, key);
    if (slot->id == NO_ID) {
        *slot = (struct id_map_slot){key, fresh_id};
        map->count++;
    }
    return slot;
}

uint32_t id_map_get(const struct id_map *map, uint64_t key)
{
    return map->capacity ? slot_for(map, key)->id : NO_ID;
}

uint32_t id_map_intern(struct id_map *map, uint64_t key, uint32_t fresh_id)
{
    return claim(map, key, fresh_id)->id;
}

void id_map_set(struct id_map *map, uint64_t key, uint32_t id)
{
    claim(map, key, id)->id = id;
}

void string_table_deinit(struct string_table *table)
{
    vector_deinit(&table->strings);
    id_map_deinit(&table->by_hash);
    arena_deinit(&table->bytes);
}

/* If two strings have the same hash, the later one is stored under the next free key. */
static uint32_t look_up(const struct string_table *table, struct str text, uint64_t *key)
{
    for (*key = hash_bytes(text.data, text.size);; ++*key) {
        uint32_t id = id_map_get(&table->by_hash, *key);
        if (id == NO_ID || str_equal(table->strings.items[id], text))
            return id;
    }
}

uint32_t string_table_find(const struct string_table *table, struct str text)
{
    uint64_t key;
    return look_up(table, text, &key);
}

uint32_t string_table_intern(struct string_table *table, struct str text)
{
    uint64_t key;
    uint32_t id = look_up(table, text, &key);
    if (id != NO_ID)
        return id;
    id = (uint32_t)table->strings.count;
    vector_push(&table->strings, arena_str(&table->bytes, text));
    id_map_set(&table->by_hash, key, id);
    return id;
}

struct str string_table_keep(struct string_table *table, struct str text)
{
    uint32_t id = string_table_intern(table, text);
    return table->strings.items[id];
}
