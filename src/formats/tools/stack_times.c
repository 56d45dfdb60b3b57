#include "formats/tools/stack_times.h"

#include "base/clock.h"
#include "formats/io/limits.h"

void stack_times_deinit(struct stack_times *times)
{
    vector_deinit(&times->stacks);
    string_table_deinit(&times->uris);
}

void stack_times_add(struct stack_times *times, struct timed_stack stack)
{
    times->has_too_many |= times->stacks.count == MAX_TIMED_STACKS;
    if (times->has_too_many)
        vector_deinit(&times->stacks);
    else
        vector_push(&times->stacks, stack);
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct timed_stack *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

static int compare_gaps(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* A thread that waits isn't always sampled, so the period is among the shorter gaps. */
static int64_t usual_gap(const struct stack_times *times)
{
    VECTOR(int64_t) gaps = {0};
    vector_each (stack, &times->stacks)
        if (stack > times->stacks.items && stack[-1].thread == stack->thread &&
            stack[-1].time_ns < stack->time_ns)
            vector_push(&gaps, stack->time_ns - stack[-1].time_ns);
    vector_sort(&gaps, compare_gaps);
    int64_t gap = gaps.count ? gaps.items[gaps.count / 4] : NS_PER_MS;
    vector_deinit(&gaps);
    return gap < NS_PER_SECOND ? gap : NS_PER_SECOND;
}

static uint32_t request_of(const struct stack_times *times, const struct timed_stack *stack,
                           struct time_log *log)
{
    if (stack->uri == NO_ID)
        return NO_REQUEST;
    const struct time_run *last = time_log_last_run(log, stack->thread);
    if (last && !times->is_request_each && stack[-1].uri == stack->uri &&
        stack[-1].request_start_ns == stack->request_start_ns)
        return last->request;
    return time_log_add_request(log,
                                &(struct time_request){.uri = times->uris.strings.items[stack->uri],
                                                       .start_ns = stack->request_start_ns});
}

void stack_times_apply(struct stack_times *times, struct profile *profile)
{
    if (times->has_too_many)
        profile_add_note(profile,
                         STR("the file has so many stacks that their times were not kept"));
    if (times->stacks.count == 0)
        return;
    vector_sort(&times->stacks, by_thread_and_time);
    int64_t length_ns = times->length_ns ? times->length_ns : profile->period_ns;
    if (!length_ns)
        length_ns = usual_gap(times);
    int64_t first_ns = INT64_MAX;
    vector_each (stack, &times->stacks)
        first_ns = stack->time_ns < first_ns ? stack->time_ns : first_ns;
    vector_each (stack, &times->stacks) {
        struct time_run run = {.start_ns = stack->time_ns - first_ns,
                               .length_ns = length_ns,
                               .thread = stack->thread,
                               .sample = stack->sample,
                               .count = 1};
        if (run.start_ns >= TIME_LOG_LATEST_NS - length_ns || profile->log.is_full)
            continue;
        run.request = request_of(times, stack, &profile->log);
        time_log_add_sampled(&profile->log, run);
    }
    profile->start_ns = times->has_wall_clock ? first_ns : 0;
    profile->duration_ns = time_log_end(&profile->log);
}
