/* Answers that were worked out before, by a 64-bit key. All zeroes is empty. */
#pragma once

#include "base/hash.h"

struct memo {
    struct id_map ids;
    VECTOR(const void *) answers; /* not owned */
};

static inline void memo_deinit(struct memo *memo)
{
    id_map_deinit(&memo->ids);
    vector_deinit(&memo->answers);
}

/* NULL if there is none yet. */
static inline const void *memo_get(const struct memo *memo, uint64_t key)
{
    uint32_t id = id_map_get(&memo->ids, key);
    return id == NO_ID ? NULL : memo->answers.items[id];
}

static inline void memo_set(struct memo *memo, uint64_t key, const void *answer)
{
    id_map_set(&memo->ids, key, (uint32_t)memo->answers.count);
    vector_push(&memo->answers, answer);
}
