/* Records the stack at regular points in wall time.
 *
 * The timer only sets a flag that a sample is due. PHP's thread takes the sample at the next call
 * or return, just before the stack changes, and counts it once for every point that has passed
 * since the last one. So a long builtin, or a loop without calls, gets all of its samples.
 *
 * The VM is never interrupted, because PHP's function JIT then loses the variables that it holds in
 * registers. */
#pragma once

#include "profile/profile.h"
#include "sample/timer.h"

struct sampling {
    int64_t interval_us;
    /* The most frames to keep of a stack, from the innermost, and the most samples to take. */
    int64_t max_depth, max_samples;
};

/* A run of the garbage collector, which has no frame of its own. */
struct collection {
    const zend_execute_data *caller;
};

struct sampler {
    struct timer timer;
    /* The outermost call that began during the run. Its callers are all part of main(). */
    const zend_execute_data *outermost;
    /* NULL unless the garbage collector is running. */
    const struct collection *collection;
    struct profile *profile;
    struct sampling settings;
    bool has_ended;

    /* On CLOCK_MONOTONIC: when the run began, and when its first sample is due. */
    int64_t start_ns, first_ns;
    int64_t taken;
    /* How many bytes the distinct stacks will take as strings. */
    size_t text_size;
    /* The samples so far, as struct repeated_sample, and room for the stack that is being read. */
    struct buffer samples, stack;
};

/* Returns 0, or the error number that says why the timer could not start; don't use the sampler
 * then. The profile must have paths. In a sampled profile, their callees are vertices rather than
 * function ids. */
int sampler_start(struct sampler *sampler, struct profile *profile, struct sampling settings);
/* Takes the last sample, of the stack that ends in `frame`. */
void sampler_stop(struct sampler *sampler, const zend_execute_data *frame);
void sampler_deinit(struct sampler *sampler);

/* Takes the samples that are due, of the stack that ends in `frame`. The function `leaf` is put on
 * top of that stack, unless it is FUNCTION_SKIPPED. */
void sampler_take(struct sampler *sampler, const zend_execute_data *frame, uint32_t leaf);

/* Between these two calls, stacks show the collector, with the destructors that it calls. */
void sampler_begin_collecting(struct sampler *sampler, const struct collection *collection);
void sampler_end_collecting(struct sampler *sampler, const struct collection *collection);

/* The samples as xhprof_sample_disable() returns them. */
void sampler_to_array(const struct sampler *sampler, zval *array);

static zend_always_inline void sampler_poll(struct sampler *sampler, const zend_execute_data *frame)
{
    if (UNEXPECTED(timer_is_due(&sampler->timer)))
        sampler_take(sampler, frame, FUNCTION_SKIPPED);
}

static zend_always_inline void sampler_begin(struct sampler *sampler,
                                             const zend_execute_data *frame)
{
    sampler_poll(sampler, frame->prev_execute_data);
    if (UNEXPECTED(!sampler->outermost))
        sampler->outermost = frame;
}

static zend_always_inline void sampler_end(struct sampler *sampler, const zend_execute_data *frame)
{
    sampler_poll(sampler, frame);
    if (UNEXPECTED(sampler->outermost == frame))
        sampler->outermost = NULL;
}

/* Whether sampler_begin() or sampler_end() would do nothing, which is nearly always the case. */
static zend_always_inline bool sampler_can_skip_begin(const struct sampler *sampler)
{
    return EXPECTED(!timer_is_due(&sampler->timer) && sampler->outermost);
}

static zend_always_inline bool sampler_can_skip_end(const struct sampler *sampler,
                                                    const zend_execute_data *frame)
{
    return EXPECTED(!timer_is_due(&sampler->timer) && sampler->outermost != frame);
}
