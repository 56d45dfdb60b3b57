#include "inspect/php_frames.h"

#include <errno.h>

static struct php_stack *stack_of(const struct capture *capture)
{
    return &container_of(capture->probe, struct thread, probe)->php_stack;
}

static void read_still(const struct capture *capture, const struct registers *registers)
{
    php_read(capture->context, capture->probe->tid, PHP_HELD_STILL, registers, stack_of(capture));
}

static void plan_copy(const struct capture *capture, struct copy_plan *plan)
{
    php_plan_copy(capture->context, capture->probe->tid, plan);
}

static void read_copy(const struct capture *capture, struct memory *copy)
{
    *stack_of(capture) = (struct php_stack){.state = PHP_UNREADABLE};
    if (copy)
        php_read_copy(capture->context, capture->probe->tid, copy, &capture->snapshot->registers,
                      stack_of(capture));
}

static bool wants_values(const struct process *process)
{
    return php_wants_values(&process->inspector->options.php);
}

void php_frames_add_to_capture(struct process *process, struct thread *thread,
                               struct capture *capture)
{
    thread->php_stack = (struct php_stack){.state = PHP_NONE};
    static const struct capture_companion for_frames = {read_still, plan_copy, read_copy, false};
    static const struct capture_companion for_values = {read_still, plan_copy, read_copy, true};
    capture->companion = NULL;
    if (thread_runs_php(process, thread))
        capture->companion = wants_values(process) ? &for_values : &for_frames;
    capture->context = process->php;
}

static void read_moving(struct process *process, struct thread *thread, struct thread_stack *stack)
{
    php_read(process->php, thread->probe.tid, PHP_MAY_BE_RUNNING, NULL, &thread->php_stack);
    thread_stack_add_php(stack, &thread->php_stack);
}

/* Fails unless the thread is blocked all the while. */
static bool read_blocked(struct process *process, struct thread *thread, struct thread_stack *stack)
{
    struct activity activity;
    struct blocked_call call;
    if (!probe_activity(&thread->probe, &activity) ||
        probe_call(&thread->probe, &call) != THREAD_BLOCKED)
        return false;
    php_read(process->php, thread->probe.tid, PHP_HELD_STILL, NULL, &thread->php_stack);
    if (!probe_unmoved(&thread->probe, &activity, &call))
        return false;
    thread_stack_add_php(stack, &thread->php_stack);
    return true;
}

void php_frames_add_to_stack(struct process *process, struct thread *thread,
                             struct thread_stack *stack)
{
    if (stack->native.frames.count == 0)
        read_moving(process, thread, stack);
    else
        thread_stack_add_php(stack, &thread->php_stack);
}

/* A sleeper's stack stands until it runs again, which is cheaper to ask than to read the stack. The
 * counters prove that only if they are read before the thread is seen to be blocked. */
static enum thread_motion probe_motion(struct thread *thread, struct thread_stack *stack)
{
    struct blocked_call call;
    bool has_activity = thread->was_blocked && probe_activity(&thread->probe, &stack->activity);
    enum thread_motion motion = probe_call(&thread->probe, &call);
    thread->was_blocked = motion == THREAD_BLOCKED;
    stack->settled = has_activity && thread->was_blocked;
    stack->running = motion == THREAD_RUNNING;
    return motion;
}

bool php_frames_take_alone(struct process *process, struct thread *thread, bool only_running,
                           struct thread_stack *stack)
{
    struct blocked_call call;
    if (!thread_runs_php(process, thread)) {
        /* Nothing else would tell that the thread has ended, or the process is a zombie. */
        enum thread_motion motion = probe_call(&thread->probe, &call);
        thread->stackless = motion == THREAD_NO_USER_STACK;
        thread->gone = motion == THREAD_GONE && thread->probe.tid != process->pid;
        return false;
    }
    enum thread_motion motion = probe_motion(thread, stack);
    bool is_wanted = stack->running || (!only_running && motion != THREAD_GONE);
    if (is_wanted && !(wants_values(process) && read_blocked(process, thread, stack)))
        read_moving(process, thread, stack);
    if (stack->php.state == PHP_UNREADABLE) {
        stack->settled = false;
        /* Perhaps it has exited, or become another program. */
        enum refresh refresh = process_refresh_on_doubt(process);
        bool exiting = process->memory.failure == ESRCH; /* it still counts as running */
        motion = exiting ? THREAD_GONE : probe_call(&thread->probe, &call);
        if (refresh != REFRESH_SAME_CODE || motion == THREAD_GONE || motion == THREAD_NO_USER_STACK)
            stack->php.state = PHP_NONE;
    }
    thread->gone = motion == THREAD_GONE || motion == THREAD_NO_USER_STACK;
    return stack->php.state != PHP_NONE;
}
