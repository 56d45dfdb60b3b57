#include "record/busy_streak.h"

#include "base/clock.h"
#include "process/task.h"
#include "profile/thread_calls.h"

/* Counting a thread's sleeps costs about as much as taking its stack. */
#define COUNT_EVERY_NS (100 * NS_PER_MS)
enum { FEWEST_SAMPLES = 4 };

void busy_streak_add(struct busy_streak *streak, pid_t tid, const struct thread_stack *stack,
                     uint32_t node)
{
    if (!stack->running || stack->php.request.start_ns != streak->request_start_ns)
        *streak = (struct busy_streak){.request_start_ns = stack->php.request.start_ns};
    if (!stack->running)
        return;
    streak->nodes[streak->samples++ % BUSY_STREAK_NODES] = node;
    struct task_status status;
    if (streak->samples >= FEWEST_SAMPLES &&
        stack->time_ns - streak->counted_ns >= COUNT_EVERY_NS && task_read_status(tid, &status)) {
        streak->sleeps = status.voluntary_switches;
        streak->counted_ns = stack->time_ns;
    }
}

bool busy_streak_goes_on(const struct busy_streak *streak, const struct profile *profile, pid_t tid,
                         const struct thread_stack *stack, uint32_t node)
{
    if (!streak->counted_ns || !stack->running ||
        stack->php.request.start_ns != streak->request_start_ns)
        return false;
    uint32_t shared = streak->nodes[0];
    for (size_t i = 1; i < streak->samples && i < BUSY_STREAK_NODES; i++)
        shared = common_node(profile, shared, streak->nodes[i]);
    struct task_status status;
    return shared != NO_ID && common_node(profile, shared, node) == shared &&
           task_read_status(tid, &status) && status.voluntary_switches == streak->sleeps;
}
