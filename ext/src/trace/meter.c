#include "trace/meter.h"

/* Leaving the CPU and coming back takes longer than this. */
#define LONG_GAP_NS 4000

static void set_origin(struct meter *meter)
{
    if (meter->flags & FLAG_CPU)
        meter->origin_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    meter->origin = clock_stamp();
    meter->origin_off_cpu = meter->off_cpu;
    meter->last_event = meter->origin.ticks;
}

void meter_init(struct meter *meter, unsigned flags)
{
    *meter = (struct meter){.flags = flags};
    set_origin(meter);
}

void meter_after_fork(struct meter *meter)
{
    /* The child did not exist yet while its parent was forking, so that time counts as off the
     * CPU. */
    int64_t last_in_parent = meter->last_event;
    set_origin(meter);
    meter->off_cpu += meter->last_event - last_in_parent;
    meter->origin_off_cpu = meter->off_cpu;
}

void meter_account_for_gap(struct meter *meter, int64_t now)
{
    double ticks_per_ns = clock_ticks_per_ns(meter->origin, clock_stamp());
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - meter->origin_cpu_ns;
    int64_t on_cpu = (int64_t)((double)cpu_ns * ticks_per_ns);
    int64_t off_cpu = meter->origin_off_cpu + (now - meter->origin.ticks) - on_cpu;

    /* `off_cpu` never shrinks, and grows by at most the gap. That way no call's CPU time is above
     * its wall time, or negative. */
    int64_t gap = now - meter->last_event;
    meter->off_cpu = MIN(MAX(off_cpu, meter->off_cpu), meter->off_cpu + gap);
    meter->long_gap = (int64_t)(LONG_GAP_NS * ticks_per_ns);
}
