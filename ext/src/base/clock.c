#include "base/clock.h"

#include <stdio.h>
#include <string.h>

bool clock_uses_tsc;

#ifdef __aarch64__
#define KERNEL_NAME_OF_TSC "arch_sys_counter\n"
#else
#define KERNEL_NAME_OF_TSC "tsc\n"
#endif

/* The kernel picks the TSC only if it is steady and agrees on all cores. */
static bool kernel_trusts_tsc(void)
{
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (!file)
        return false;
    char name[32];
    bool trusted = fgets(name, sizeof name, file) && strcmp(name, KERNEL_NAME_OF_TSC) == 0;
    fclose(file);
    return trusted;
}

void clock_startup(bool allow_tsc)
{
    clock_uses_tsc = allow_tsc && kernel_trusts_tsc() && clock_tsc() != 0;
}

int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

struct clock_stamp clock_stamp(void)
{
    enum { ATTEMPTS = 4, UNDISTURBED_TICKS = 1000 };
    struct clock_stamp stamp;
    if (!clock_uses_tsc) {
        stamp.ticks = stamp.ns = clock_ns(CLOCK_MONOTONIC);
        return stamp;
    }
    /* If the thread loses the CPU between reading the two clocks, the rate comes out wrong. So try
     * again if the readings are far apart. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        int64_t before = clock_tsc();
        stamp.ns = clock_ns(CLOCK_MONOTONIC);
        stamp.ticks = clock_tsc();
        if (stamp.ticks - before < UNDISTURBED_TICKS)
            break;
    }
    return stamp;
}

double clock_ticks_per_ns(struct clock_stamp from, struct clock_stamp to)
{
#ifdef __aarch64__
    /* The counter may be as slow as 24 MHz, too coarse to measure in a short run, but the CPU
     * says its rate. Some firmware sets that wrongly, so a long run is measured all the same. */
    enum { LONG_RUN_NS = 1000000 };
    uint64_t hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(hertz));
    if (clock_uses_tsc && hertz && to.ns - from.ns < LONG_RUN_NS)
        return (double)hertz / NS_PER_S;
#endif
    if (to.ns <= from.ns || to.ticks <= from.ticks)
        return 1;
    return (double)(to.ticks - from.ticks) / (double)(to.ns - from.ns);
}
