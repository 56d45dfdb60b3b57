/* Records the stack at regular points in wall time.
 *
 * At each tick the timer's thread marks a sample as due. PHP's thread takes it at its next
 * checkpoint, and counts it once for every tick that it stands for. So a long builtin, or a loop
 * without calls, gets all of its samples. There are two kinds of checkpoint:
 *
 * - Where calls are observed, each call and return is one, just before the stack changes.
 * - Where they are not, the timer interrupts the VM. The stack may have changed by then, so the
 *   timer also takes a glimpse of it.
 *
 * JIT code that is not observed has neither kind. There an onlooker copies the whole stack, and
 * the only checkpoints are before and after a query, a compilation or a garbage collection. */
#pragma once

#include "profile/profile.h"
#include "sample/stack.h"
#include "sample/timer.h"

struct sampling {
    int64_t interval_us;
    /* The most frames to keep of a stack, from the innermost, and the most samples to take. */
    int64_t max_depth, max_samples;
    /* Whether sampler_begin() and sampler_end() will be called. */
    bool is_observed;
    /* Whether to keep files, lines, queries and URLs, for pprof. Not for sampler_to_array(). */
    bool call_paths;
};

struct sampler {
    struct timer timer;
    /* The outermost observed call that began during the run. Its callers are all part of main(). */
    const zend_execute_data *outermost;
    struct profile *profile;
    struct sampling settings;
    bool has_ended;

    /* On CLOCK_MONOTONIC: when the run began, and when its first sample is due. */
    int64_t start_ns, first_ns;
    int64_t taken;
    /* How many bytes the distinct stacks will take as strings. */
    size_t text_size;
    struct stack_reader reader;
    /* Both are NULL if calls are observed and lines are not needed. */
    struct glimpses *glimpses;
    bool *interrupt;
    /* NULL unless the VM is neither observed nor interrupted. */
    struct onlooker *onlooker;
};

/* Returns 0, or an error number for sampler_failure(); don't use the sampler then. The profile must
 * have paths. */
int sampler_start(struct sampler *sampler, struct profile *profile, struct sampling settings);
/* Says why sampler_start() failed. The text lasts until the next call. */
const char *sampler_failure(int error);
/* Takes the last sample, of the stack that ends in `frame`, and frees all but the profile. */
void sampler_stop(struct sampler *sampler, const zend_execute_data *frame);
/* Call in a forked child. */
void sampler_after_fork(struct sampler *sampler);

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
