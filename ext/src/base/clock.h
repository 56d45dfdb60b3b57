/* The tracer's clock counts ticks. A tick is a cycle of the CPU's time stamp counter (TSC) where
 * the kernel trusts that, and a nanosecond elsewhere. On aarch64, "TSC" stands for the virtual
 * counter. The TSC is not calibrated in advance: two stamps give its rate for the time between
 * them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { NS_PER_US = 1000, US_PER_S = 1000000, NS_PER_S = 1000000000 };

/* One moment, both in ticks and in nanoseconds of CLOCK_MONOTONIC. */
struct clock_stamp {
    int64_t ticks, ns;
};

#ifdef __aarch64__
#define CLOCK_TSC_NAME "CNTVCT"
#else
#define CLOCK_TSC_NAME "TSC"
#endif

extern bool clock_uses_tsc __attribute__((visibility("hidden")));

/* Chooses the clock, once for the process. */
void clock_startup(bool allow_tsc);

int64_t clock_ns(clockid_t clock);
struct clock_stamp clock_stamp(void);
double clock_ticks_per_ns(struct clock_stamp from, struct clock_stamp to);

/* The result is meaningful only if clock_uses_tsc. */
static inline int64_t clock_tsc(void)
{
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    /* The barrier keeps the CPU from reading it early, even before an earlier reading. */
    int64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

static inline int64_t clock_ticks(void)
{
    return clock_uses_tsc ? clock_tsc() : clock_ns(CLOCK_MONOTONIC);
}
