#include "inspect/capture_retry.h"
#include "inspect/take_stack.h"
#include "process/task.h"

/* A thread's capture, with the copy that it fills. */
struct frozen {
    struct capture capture;
    struct snapshot snapshot;
};

/* Threads that wouldn't stop are left out, since all the others would stand waiting for them. */
static void stop_together(struct process *process)
{
    VECTOR(struct capture) captures = {0};
    vector_each (thread, &process->threads) {
        struct task_stat stat = {0};
        *thread->frozen = capture_prepare(process, thread, thread->frozen->snapshot);
        thread->frozen->result = CAPTURE_FAILED;
        bool exists = task_read_stat(process->pid, thread->probe.tid, &stat);
        /* Only the first reading counts, since the first stop wakes a blocked thread. */
        if (!thread->state_before_freeze)
            thread->state_before_freeze = stat.state;
        if (!exists || stat.state == 'D' || stat.exiting)
            continue;
        vector_push(&captures, *thread->frozen);
    }
    capture_together(&process->inspector->sources, captures.items, captures.count);
    vector_each (capture, &captures)
        *container_of(capture->probe, struct thread, probe)->frozen = *capture;
    vector_deinit(&captures);
}

static bool any_fell_short(struct process *process)
{
    struct thread_stack stack = {.space = process->space};
    bool fell_short = false;
    vector_each (thread, &process->threads) {
        struct snapshot *snapshot = thread->frozen->snapshot;
        if (thread->frozen->result != CAPTURED)
            continue;
        thread_stack_unwind(&stack, &snapshot->registers, &snapshot->memory);
        fell_short |= capture_fell_short(process, thread, snapshot, &stack.native);
    }
    thread_stack_deinit(&stack);
    return fell_short;
}

void freeze(struct process *process)
{
    const struct inspect_options *options = &process->inspector->options;
    if (options->stops != STOP_ALL_AT_ONCE || !will_stop(options))
        return;
    vector_each (thread, &process->threads) {
        struct frozen *frozen = xcalloc(1, sizeof *frozen);
        snapshot_init(&frozen->snapshot);
        frozen->capture.snapshot = &frozen->snapshot;
        thread->frozen = &frozen->capture;
    }
    for (int captures = 1;; captures++) {
        stop_together(process);
        if (captures == MOST_CAPTURES || !any_fell_short(process))
            return;
    }
}

void freeze_release(struct process *process)
{
    if (process->inspector->options.stops != STOP_ALL_AT_ONCE)
        return;
    vector_each (thread, &process->threads) {
        if (!thread->frozen)
            continue;
        snapshot_deinit(thread->frozen->snapshot);
        free(container_of(thread->frozen, struct frozen, capture));
        thread->frozen = NULL;
        thread->state_before_freeze = 0;
    }
}
