/* Reads time and memory when a call begins or ends.
 *
 * The CPU clock costs a system call, so it is read only after a gap between two events that is
 * long enough for the thread to have left the CPU. What is missing then is charged to that gap. */
#pragma once

#include "base/clock.h"
#include "base/compat.h"
#include "profile/metrics.h"

struct meter {
    unsigned flags;
    int64_t last_event, long_gap, off_cpu;
    /* Where this process began to count. */
    struct clock_stamp origin;
    int64_t origin_cpu_ns, origin_off_cpu;
};

void meter_init(struct meter *meter, unsigned flags);
/* For a forked child, whose CPU clock starts anew. */
void meter_after_fork(struct meter *meter);
void meter_account_for_gap(struct meter *meter, int64_t now);

/* What the flags don't ask for is 0. */
static zend_always_inline struct metrics meter_read(struct meter *meter)
{
    struct metrics now = {.wall = clock_ticks()};
    if (meter->flags & FLAG_CPU) {
        if (UNEXPECTED(now.wall - meter->last_event > meter->long_gap))
            meter_account_for_gap(meter, now.wall);
        meter->last_event = now.wall;
        now.cpu = now.wall - meter->off_cpu;
    }
    if (meter->flags & FLAG_MEMORY) {
        now.memory = (int64_t)zend_memory_usage(false);
        now.peak = (int64_t)zend_memory_peak_usage(false);
    }
    return now;
}
