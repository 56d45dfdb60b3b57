/* A run is the time from enabling the profiler to disabling it. Two can be under way at once, one
 * started by the program and one by the ini settings, and neither disturbs the other. */
#pragma once

#include "alloc/tracker.h"
#include "sample/sampler.h"
#include "trace/tracer.h"

/* Who started a run: the program, by calling a function, or the xhprof.auto_* settings. */
enum run_owner { OWNER_PROGRAM, OWNER_SETTINGS, OWNER_COUNT };

enum run_state {
    RUN_NONE,
    RUN_TRACING,
    RUN_SAMPLING,
    RUN_TRACKING_ALLOCATIONS,
    /* The run has ended, and its profile can be read. */
    RUN_STOPPED,
};

struct run {
    enum run_state state;
    struct tracer tracer;
    struct sampler sampler;
    struct tracker tracker;
    struct profile profile;
    /* Kept from one run to the next. */
    struct slots slots;
    struct memo memo;
};

static inline bool run_follows_calls(const struct run *run)
{
    return run->state == RUN_TRACING || run->state == RUN_SAMPLING;
}

static inline bool run_is_active(const struct run *run)
{
    return run_follows_calls(run) || run->state == RUN_TRACKING_ALLOCATIONS;
}
