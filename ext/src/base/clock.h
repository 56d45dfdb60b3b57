/* The tracer's clock counts ticks. A tick is a cycle of the CPU's time stamp counter (TSC) where
 * the kernel trusts that, and a nanosecond elsewhere. The TSC is not calibrated in advance: two
 * stamps give its rate for the time between them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { NS_PER_US = 1000, US_PER_S = 1000000, NS_PER_S = 1000000000 };

/* One moment, both in ticks and in nanoseconds of CLOCK_MONOTONIC. */
struct clock_stamp {
    int64_t ticks, ns;
};

extern bool clock_uses_tsc __attribute__((visibility("hidden")));

/* Chooses the clock, once for the process. */
void clock_startup(bool allow_tsc);

int64_t clock_ns(clockid_t clock);
struct clock_stamp clock_stamp(void);
double clock_ticks_per_ns(struct clock_stamp from, struct clock_stamp to);

/* The result is meaningful only if clock_uses_tsc. */
static inline int64_t clock_tsc(void)
{
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static inline int64_t clock_ticks(void)
{
    return clock_uses_tsc ? clock_tsc() : clock_ns(CLOCK_MONOTONIC);
}
