/* Turns allocations and frees into a profile: for each call path, the bytes that it allocated, and
 * those that are still live. Builtins get no frame, so what they allocate goes to the line that
 * called them.
 *
 * Sampling has two stages. The first draws one allocation in each KiB, and is cheap. Reading a
 * stack is not, so the second thins the draws out. It has strata for each site in the code, which
 * keeps a slow leak's sum from drowning in the noise of other lines' garbage. */
#pragma once

#include "alloc/live_blocks.h"
#include "alloc/site.h"
#include "alloc/strata.h"

struct tracker {
    struct strata strata, *by_site;
    uint64_t random;
    /* Of the second stage: the width of new strata, and how many samples were taken at it. */
    int32_t width, samples;
    struct live_blocks live;
    struct profile *profile;
    struct stack_reader reader;
    /* Empty, so that no name depends on arguments, which may be half changed at an allocation. */
    struct details no_details;
    int64_t start_ns; /* on CLOCK_MONOTONIC */
    /* Whether the program had ended when the run began, and whether `live` has been worked out. */
    bool began_late, is_tallied;
};

/* An allocation that strata_is_drawn() has chosen. */
struct allocation {
    const void *block;
    int64_t weight; /* from tracker_weigh() */
    /* The size that strata_is_drawn() was given, the block's real size, and how much of that is
     * new: a block that grows in place allocates only the difference. */
    size_t drawn_size, size, new_size;
    const zend_op *in_register;
};

/* The profile must have paths. */
void tracker_start(struct tracker *tracker, struct profile *profile);
/* Frees all but the profile. `live` is of this moment, unless the program has ended: then it is of
 * the moment before PHP began to tear the program's data down. */
void tracker_stop(struct tracker *tracker);
/* Makes `live` that of this moment, whatever follows. */
void tracker_tally(struct tracker *tracker);

/* Call as soon as strata_is_drawn() holds for the tracker's `strata`. */
int64_t tracker_weigh(struct tracker *tracker);
void tracker_sample(struct tracker *tracker, const struct allocation *allocation);
/* Call when a block is freed for which live_blocks_may_have() holds. */
void tracker_forget(struct tracker *tracker, const void *block);
