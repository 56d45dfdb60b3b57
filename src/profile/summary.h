/* A profile of either shape, added up by function and by caller/callee pair.
 *
 * Nothing is counted twice under recursion. In a tree, a stack counts once towards each function
 * and each pair that it holds. In a graph, "name@1" is a function of its own, as in xhprof.
 * For METRIC_CALLS, the inclusive and the self value are both the number of calls. */
#pragma once

#include "profile/profile.h"

struct summary {
    const struct profile *profile;
    int calls_metric;                    /* -1 if the profile doesn't count calls */
    int64_t totals[PROFILE_MAX_METRICS]; /* each is the sum of all functions' self values */

    /* The functions that some sample or edge has, in order of index. */
    VECTOR(uint32_t) functions;
    /* Every distinct pair. A function's callers are the pairs with it as callee, and so on. */
    VECTOR(struct edge) pairs;

    /* Private. */
    int64_t *inclusive, *self, *pair_values;
};

/* Borrows `profile`, which must not change meanwhile. Fails only if a sum would overflow, and
 * initialises `summary` even then. */
struct error *summary_init(struct summary *summary, const struct profile *profile) MUST_USE;
void summary_deinit(struct summary *summary);

/* Each of these three gives one value per metric. */
static inline const int64_t *summary_inclusive(const struct summary *summary, uint32_t function)
{
    return &summary->inclusive[function * summary->profile->metric_count];
}

static inline const int64_t *summary_self(const struct summary *summary, uint32_t function)
{
    return &summary->self[function * summary->profile->metric_count];
}

/* What was spent in the pair's callee, and below it, when called from its caller. */
static inline const int64_t *summary_pair_values(const struct summary *summary, size_t pair)
{
    return &summary->pair_values[pair * summary->profile->metric_count];
}
