#include "alloc/strata.h"

/* Knuth's linear congruential generator, whose high bits are the good ones. */
static int32_t draw_below(int32_t limit, uint64_t *random)
{
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)((*random >> 32) * (uint64_t)limit >> 32);
}

void strata_init(struct strata *strata, int32_t width, uint64_t *random)
{
    int32_t drawn = draw_below(width, random);
    *strata = (struct strata){.before = drawn, .after = width - drawn - 1, .width = width};
}

int64_t strata_weigh(struct strata *strata, int32_t next_width, uint64_t *random)
{
    int64_t past_end = -(strata->before + 1) - strata->after, width = strata->width;
    strata_init(strata, next_width, random);
    /* What reaches past the stratum's end is certain, and needs no draw. */
    if (past_end > 0)
        return (int64_t)((uint64_t)width + (uint64_t)past_end);
    strata->before -= past_end;
    return width;
}
