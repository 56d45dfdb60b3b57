/* Copying from one profile into another: what merging, filtering and reshaping have in common. */
#pragma once

#include "profile/match.h"

/* Initialises `copy` with the metrics, times, facts and notes of `profile`, and nothing else. */
void profile_init_like(struct profile *copy, const struct profile *profile,
                       enum profile_shape shape);

/* Adds all of `from`'s functions to `to`. If `to` had none, they keep their indexes. */
void profile_copy_functions(struct profile *to, const struct profile *from);

/* Each adds one of `from`'s things to `to` just as it is, and returns its index there. */
uint32_t profile_copy_module(struct profile *to, const struct profile *from, uint32_t module);
uint32_t profile_copy_function(struct profile *to, const struct profile *from, uint32_t function);
uint32_t profile_copy_location(struct profile *to, const struct profile *from, uint32_t location);

/* Returns, for each function of `from`, the index of the same code in `to`, where it is added if it
 * is new. Release the result with free(). */
uint32_t *profile_adopt_functions(struct profile *to, const struct profile *from,
                                  enum match_purpose purpose);

/* Adds the samples or edges of `from` to `to`. `to` must have the same shape, and its metrics must
 * be among `from`'s. `wanted` says for each row whether to copy it; NULL copies all. The rows'
 * runs in the time log go with them, here and in all that follows. */
struct error *profile_copy_rows(struct profile *to, const struct profile *from,
                                const bool *wanted) MUST_USE;

/* Initialises `copy`, also on failure. */
struct error *profile_copy(const struct profile *profile, struct profile *copy) MUST_USE;

/* What tells two frames of a chain apart. */
enum grain {
    GRAIN_ADDRESSES, /* all that a location holds */
    GRAIN_LINES,     /* the function and the line */
    GRAIN_FUNCTIONS,
    GRAIN_TITLES, /* the same, and each function is renamed to its title: see namesakes.h */
    GRAIN_NAMES,  /* namesakes become one function, which has no place */
};

/* The same profile, in which chains that are alike at this grain are one node. Functions keep their
 * indexes, except at GRAIN_NAMES. Initialises `reduced`, also on failure. */
struct error *profile_reduce(const struct profile *profile, enum grain grain,
                             struct profile *reduced) MUST_USE;

struct location_rewriter {
    /* Adds to `to` the locations that replace one of the tree's, and to `chain` their indexes,
     * outermost first. If it adds none, the location stays as it is. */
    void (*rewrite)(struct location_rewriter *rewriter, uint32_t location, struct profile *to,
                    location_chain *chain);
};

/* The same tree, with other locations. Initialises `rewritten`, also on failure. */
struct error *profile_rewrite(const struct profile *tree, struct location_rewriter *rewriter,
                              struct profile *rewritten) MUST_USE;

/* How long after `other` the profile starts; 0 unless both starts are known. */
static inline int64_t profile_starts_later_by(const struct profile *profile,
                                              const struct profile *other)
{
    return profile->start_ns > 0 && other->start_ns > 0 ? profile->start_ns - other->start_ns : 0;
}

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

/* The error for a sum that doesn't fit in 64 bits. */
struct error *profile_overflow(void) MAKES_ERROR;
