#include "profile/timeline.h"

#include "base/clock.h"

/* Long enough to know the clock's rate within 1 %. */
enum { CALIBRATION_NS = 50000 };

static double measure_ticks_per_ns(void)
{
    if (!clock_uses_tsc)
        return 1;
    struct clock_stamp from = clock_stamp(), to;
    do
        to = clock_stamp();
    while (to.ns - from.ns < CALIBRATION_NS);
    return clock_ticks_per_ns(from, to);
}

void timeline_init(struct timeline *timeline, struct timeline_options options)
{
    *timeline = (struct timeline){.options = options};
    if (timeline_is_on(timeline))
        timeline->threshold =
            (int64_t)((double)(options.threshold_us * NS_PER_US) * measure_ticks_per_ns()) + 1;
}

void timeline_deinit(struct timeline *timeline)
{
    buffer_deinit(&timeline->calls);
}

static void double_threshold(struct timeline *timeline)
{
    timeline->threshold *= 2;
    timeline->doublings++;
    size_t count, kept = 0;
    struct kept_call *calls = timeline_calls(timeline, &count);
    for (size_t i = 0; i < count; i++) {
        if (calls[i].end - calls[i].start >= timeline->threshold)
            calls[kept++] = calls[i];
    }
    timeline->calls.length = kept * sizeof *calls;
}

void timeline_add(struct timeline *timeline, const struct edge *path, int64_t start, int64_t end,
                  size_t heap_at_start)
{
    /* A call that began before the threshold rose may be under it now. */
    if (timeline->doublings > 0 && end - start < timeline->threshold)
        return;
    struct kept_call call = {path, start, end, heap_at_start, zend_memory_usage(false)};
    buffer_append(&timeline->calls, &call, sizeof call);
    while (timeline->calls.length / sizeof call > timeline->options.limit)
        double_threshold(timeline);
}
