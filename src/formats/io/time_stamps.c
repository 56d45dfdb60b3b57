#include "formats/io/time_stamps.h"

#include "formats/io/stack_builder.h"

static uint32_t sample_at(struct profile *profile, struct sample sample)
{
    if (sample.node == NO_ID)
        sample.node = profile_node(profile, NO_ID, profile_function(profile, UNKNOWN_FUNCTION));
    return profile_sample_row(profile, sample);
}

uint32_t sample_of_stack(struct profile *profile, const function_chain *stack, uint32_t label_set)
{
    struct sample sample = {.node = NO_ID, .label_set = label_set};
    vector_each (function, stack)
        sample.node = profile_node(profile, sample.node, *function);
    return sample_at(profile, sample);
}

uint32_t sample_of_located_stack(struct profile *profile, const location_chain *stack,
                                 struct sample sample)
{
    sample.node = NO_ID;
    vector_each (location, stack)
        sample.node = profile_node_at(profile, sample.node, *location);
    return sample_at(profile, sample);
}

static int compare_stamps(const void *left, const void *right)
{
    const struct time_stamp *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns)
                                    : COMPARE(a->sample, b->sample);
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int64_t median_gap_ns(const time_stamp_list *stamps)
{
    VECTOR(int64_t) gaps = {0};
    for (size_t i = 1; i < stamps->count; i++) {
        const struct time_stamp *last = &stamps->items[i - 1], *stamp = &stamps->items[i];
        if (stamp->thread == last->thread && stamp->time_ns > last->time_ns)
            vector_push(&gaps, stamp->time_ns - last->time_ns);
    }
    vector_sort(&gaps, compare_times);
    int64_t gap_ns = gaps.count ? gaps.items[(gaps.count - 1) / 2] : 1;
    vector_deinit(&gaps);
    return gap_ns;
}

void time_stamps_log(time_stamp_list *stamps, struct profile *profile)
{
    vector_sort(stamps, compare_stamps);
    int64_t start_ns = profile->start_ns ? profile->start_ns : INT64_MAX;
    vector_each (stamp, stamps)
        start_ns = stamp->time_ns < start_ns ? stamp->time_ns : start_ns;
    if (stamps->count)
        profile->start_ns = start_ns;
    int64_t period_ns = profile->period_ns ? profile->period_ns : median_gap_ns(stamps);
    vector_each (stamp, stamps) {
        struct time_run run = {.start_ns = stamp->time_ns - start_ns,
                               .thread = stamp->thread,
                               .sample = stamp->sample,
                               .count = stamp->count};
        if (__builtin_mul_overflow(period_ns, stamp->count, &run.length_ns))
            continue;
        /* A whole period without a sample is a gap, and less than half of one is jitter. */
        time_log_hold(&profile->log, run.thread, run.start_ns, period_ns / 2);
        time_log_add(&profile->log, run);
    }
}
