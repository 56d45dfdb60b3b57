/* Copying from one profile into another: what merging, filtering and reshaping have in common. */
#pragma once

#include "profile/profile.h"

/* Initialises `copy` with the metrics, times, facts and notes of `profile`, and nothing else. */
void profile_init_like(struct profile *copy, const struct profile *profile,
                       enum profile_shape shape);

/* Adds all of `from`'s functions to `to`. If that had none, they keep their indexes. */
void profile_copy_functions(struct profile *to, const struct profile *from);

/* Adds the samples or edges of `from` to `to`, which has the same shape and some of its metrics.
 * `wanted` says for each whether to take it; NULL takes all. */
struct error *profile_copy_rows(struct profile *to, const struct profile *from,
                                const bool *wanted) MUST_USE;

/* Initialises `copy`, also on failure. */
struct error *profile_copy(const struct profile *profile, struct profile *copy) MUST_USE;

/* How many samples or edges it has. */
static inline size_t profile_row_count(const struct profile *profile)
{
    return profile->shape == PROFILE_TREE ? profile->samples.count : profile->edges.count;
}

/* The label set of a sample; for an edge, NO_LABELS. */
static inline uint32_t profile_row_labels(const struct profile *profile, size_t row)
{
    return profile->shape == PROFILE_TREE ? profile->samples.items[row].label_set : NO_LABELS;
}

/* What to say when a sum doesn't fit. */
struct error *profile_overflow(void) MAKES_ERROR;
