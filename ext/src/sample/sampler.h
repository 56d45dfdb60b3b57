/* Notes the stack at each point of a grid of wall time.
 *
 * The timer only says that a sample is due. PHP's thread takes it at the next call or return, just
 * before the stack changes, and it stands for every point that has passed meanwhile. So a long
 * builtin, or a loop without calls, gets all of its samples. The VM is never interrupted: PHP's
 * function JIT loses the variables that it holds in registers when that happens. */
#pragma once

#include "profile/profile.h"
#include "sample/timer.h"

struct sampling {
    int64_t interval_us;
    /* How many of the innermost frames are kept, and how many samples. */
    int64_t max_depth, max_samples;
};

struct sampler {
    struct timer timer;
    /* The outermost call that began during the run. Its callers are all part of main(). */
    const zend_execute_data *outermost;
    struct profile *profile;
    struct sampling settings;
    bool has_ended;

    /* On CLOCK_MONOTONIC: the start of the run, and the first point of the grid. */
    int64_t start_ns, first_ns;
    int64_t taken;
    /* What the stacks will take up as text. */
    size_t text_size;
    struct buffer streaks, stack;
};

/* Returns 0, or why the timer could not start; the sampler is then not to be used. The profile must
 * keep paths; in a sampled one their callees are vertices. */
int sampler_start(struct sampler *sampler, struct profile *profile, struct sampling settings);
/* Takes the last sample, of `frame`. */
void sampler_stop(struct sampler *sampler, const zend_execute_data *frame);
void sampler_deinit(struct sampler *sampler);

/* Takes the samples that are due, of the stack that ends in `frame` and then the function `leaf`,
 * which may be FUNCTION_SKIPPED. */
void sampler_take(struct sampler *sampler, const zend_execute_data *frame, uint32_t leaf);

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

/* Whether sampler_begin() and sampler_end() would do nothing, as is nearly always so. */
static zend_always_inline bool sampler_can_pass_begin(const struct sampler *sampler)
{
    return EXPECTED(!timer_is_due(&sampler->timer) && sampler->outermost);
}

static zend_always_inline bool sampler_can_pass_end(const struct sampler *sampler,
                                                    const zend_execute_data *frame)
{
    return EXPECTED(!timer_is_due(&sampler->timer) && sampler->outermost != frame);
}
