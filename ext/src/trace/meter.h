/* Reads time and memory when a call begins or ends.
 *
 * Reading the CPU clock costs a system call. So it is read only when the gap since the last event
 * is long enough for the thread to have left the CPU. Any wall time that the CPU clock turns out
 * not to have counted is taken to lie in that gap. */
#pragma once

#include "base/clock.h"
#include "base/compat.h"
#include "profile/metrics.h"

struct meter {
    unsigned flags;
    /* In ticks: the time of the last reading, the gap above which the CPU clock is read, and the
     * total time that the thread was off the CPU. */
    int64_t last_event, long_gap, off_cpu;
    /* The clocks and `off_cpu` when the run began, or in a forked child at the fork. */
    struct clock_stamp origin;
    int64_t origin_cpu_ns, origin_off_cpu;
};

void meter_init(struct meter *meter, unsigned flags);
/* Call in a forked child, whose CPU clock starts again from zero. */
void meter_after_fork(struct meter *meter);
/* Reads the CPU clock, and brings `off_cpu` up to date. Only for meter_read_at(). */
void meter_account_for_gap(struct meter *meter, int64_t now);

/* `ticks` is the time just now. The metrics that the flags don't ask for are 0. */
static zend_always_inline struct metrics meter_read_at(struct meter *meter, int64_t ticks)
{
    struct metrics now = {.wall = ticks};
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

static zend_always_inline struct metrics meter_read(struct meter *meter)
{
    return meter_read_at(meter, clock_ticks());
}
