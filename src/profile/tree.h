/* Sums and counts over a call tree's nodes. Release each result with free(). */
#pragma once

#include "profile/profile.h"

/* For each node, one value per metric: the sum of its samples, whatever their labels. */
int64_t *tree_self_values(const struct profile *tree);

/* The same, plus the values of all nodes below it. Calls are the exception: a node keeps only its
 * own. */
int64_t *tree_inclusive_values(const struct profile *tree);

/* `keys` has a key below `key_count` for each node. Returns, for each node, how many of its
 * ancestors have the same key. */
uint32_t *tree_count_repeats(const struct profile *tree, const uint32_t *keys, size_t key_count);

/* For each node: how many times its function is on the stack already. */
uint32_t *tree_recursion_depths(const struct profile *tree);

/* Fails if some sum or difference of the values could overflow. Ask before adding them up. */
struct error *profile_check_range(const struct profile *profile) MUST_USE;
