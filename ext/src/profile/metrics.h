/* What is measured for a call. */
#pragma once

#include <stdint.h>

/* The values of the XHPROF_FLAGS_* constants. */
enum { FLAG_NO_BUILTINS = 1, FLAG_CPU = 2, FLAG_MEMORY = 4, FLAG_ALL = 7 };

/* Times are in ticks (see clock.h), and memory is in bytes. */
struct metrics {
    int64_t wall, cpu, memory, peak;
};

static inline void metrics_add(struct metrics *sum, const struct metrics *term, int64_t factor)
{
    sum->wall += factor * term->wall;
    sum->cpu += factor * term->cpu;
    sum->memory += factor * term->memory;
    sum->peak += factor * term->peak;
}

static inline struct metrics metrics_since(struct metrics now, const struct metrics *start)
{
    metrics_add(&now, start, -1);
    return now;
}
