/* A call tree added up by any key that its nodes are given, by the rules in summary.h. */
#pragma once

#include "profile/profile.h"

/* Each array has, for each key, one value per metric. */
struct key_sums {
    int64_t *inclusive, *self;
};

/* `keys` has a key below `key_count` for each node. */
struct key_sums tree_sum_by(const struct profile *tree, const uint32_t *keys, size_t key_count);
void key_sums_deinit(struct key_sums *sums);
