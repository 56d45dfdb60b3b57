/* Answers that were worked out before, by a 64-bit key. All zeroes is empty. */
#pragma once

#include "base/hash.h"

struct pointer_map {
    struct id_map ids;
    VECTOR(const void *) pointers; /* not owned */
};

static inline void pointer_map_deinit(struct pointer_map *map)
{
    id_map_deinit(&map->ids);
    vector_deinit(&map->pointers);
}

/* NULL if there is none yet. */
static inline const void *pointer_map_get(const struct pointer_map *map, uint64_t key)
{
    uint32_t id = id_map_get(&map->ids, key);
    return id == NO_ID ? NULL : map->pointers.items[id];
}

static inline void pointer_map_set(struct pointer_map *map, uint64_t key, const void *pointer)
{
    id_map_set(&map->ids, key, (uint32_t)map->pointers.count);
    vector_push(&map->pointers, pointer);
}
