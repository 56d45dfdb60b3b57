/* Chooses which allocations of a stream to sample, and how many bytes each sample stands for.
 *
 * Think of the stream's bytes as one line. It is cut into strata, and one byte of each is drawn at
 * random. The allocation that holds that byte stands for the whole stratum. So every allocation's
 * expected weight is its size, whatever the program's rhythm, and the sum of the weights is right
 * to within one stratum. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct strata {
    /* The bytes that are still to come before the drawn byte, and those after it in its stratum. */
    int64_t before;
    int32_t after, width;
};

/* `random` is the state of a generator, which may start as any number. */
void strata_init(struct strata *strata, int32_t width, uint64_t *random);

/* Call for each allocation. If it returns true, call strata_weigh() next. */
static inline bool strata_is_drawn(struct strata *strata, size_t size)
{
    strata->before = (int64_t)((uint64_t)strata->before - size);
    return strata->before < 0;
}

/* Returns the bytes that the drawn allocation stands for, and begins the next stratum. */
int64_t strata_weigh(struct strata *strata, int32_t next_width, uint64_t *random);
