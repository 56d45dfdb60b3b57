/* A run is the time from an enable to its disable. The program may have one under way and the ini
 * settings another, and neither disturbs the other. */
#pragma once

#include "sampler.h"
#include "tracer.h"

enum run_state {
    RUN_NONE,
    RUN_TRACING,
    RUN_SAMPLING,
    /* The profile is there to be read. */
    RUN_STOPPED,
};

struct run {
    enum run_state state;
    struct tracer tracer;
    struct sampler sampler;
    struct profile profile;
};

struct trace_options {
    unsigned flags;
    bool call_paths;
    /* A string, an array of them, or NULL. */
    zval *ignored;
};

static inline bool run_is_active(const struct run *run)
{
    return run->state == RUN_TRACING || run->state == RUN_SAMPLING;
}

/* Both discard the owner's previous run. */
void run_trace(enum run_owner owner, struct trace_options options);
/* Returns 0, or why the timer could not start. */
int run_sample(enum run_owner owner, struct sampling settings);

/* A sampler's last sample is of `frame`. */
void run_stop(struct run *run, const zend_execute_data *frame);
/* Stops the run if need be, and frees it. */
void run_discard(struct run *run);
