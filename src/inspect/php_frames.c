#include "inspect/php_frames.h"

#include <errno.h>

static void read_with_capture(const struct capture *capture, const struct registers *registers)
{
    struct process *process = capture->context;
    struct thread *thread = container_of(capture->probe, struct thread, probe);
    php_read(process->php, thread->probe.tid, PHP_HELD_STILL, registers, &thread->php_stack);
}

void php_frames_add_to_capture(struct process *process, struct thread *thread,
                               struct capture *capture)
{
    thread->php_stack = (struct php_stack){.state = PHP_NONE};
    capture->read_more = thread_runs_php(process, thread) ? read_with_capture : NULL;
    capture->context = process;
}

void php_frames_read_moving(struct process *process, struct thread *thread,
                            struct thread_stack *stack)
{
    php_read(process->php, thread->probe.tid, PHP_MAY_BE_RUNNING, NULL, &thread->php_stack);
    thread_stack_add_php(stack, &thread->php_stack);
}

bool php_frames_take_alone(struct process *process, struct thread *thread, bool only_running,
                           struct thread_stack *stack)
{
    struct blocked_call call;
    if (!thread_runs_php(process, thread)) {
        /* Nothing else would tell that the process has become a zombie. */
        thread->stackless = probe_call(&thread->probe, &call) == THREAD_NO_USER_STACK;
        return false;
    }
    enum thread_motion motion = probe_call(&thread->probe, &call);
    stack->running = motion == THREAD_RUNNING;
    if (stack->running || (!only_running && motion != THREAD_GONE))
        php_frames_read_moving(process, thread, stack);
    if (stack->php.state == PHP_UNREADABLE) {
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
