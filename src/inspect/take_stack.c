#include "inspect/take_stack.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "inspect/capture_retry.h"
#include "process/task.h"

#define SETTLING_NS (5 * NS_PER_MS)

enum {
    SETTLING_POLL_US = 20,
    MOST_REFUSED_STOPS = 5, /* in a round: a dead NFS mount can hold hundreds of threads */
};

struct look {
    struct process *process;
    struct thread *thread;
    struct thread_stack *stack;
    struct capture capture;
};

/* Returns false for a thread that has no stack any more. */
static bool note_result(struct thread *thread, enum capture_result result)
{
    thread->gone = result == CAPTURE_GONE;
    thread->stackless = result == CAPTURE_NO_USER_STACK;
    return !thread->gone && !thread->stackless;
}

static void read_moving_php(const struct look *look)
{
    struct process *process = look->process;
    php_read(process->php, PHP_MAY_BE_RUNNING, NULL, &process->php_stack);
    thread_stack_add_php(look->stack, process->php, &process->php_stack);
}

static bool look_at_php_alone(struct look *look, bool only_running)
{
    struct thread *thread = look->thread;
    struct blocked_call call;
    if (!thread_runs_php(look->process, thread)) {
        /* Nothing else would tell that the process has become a zombie. */
        thread->stackless = probe_call(&thread->probe, &call) == THREAD_NO_USER_STACK;
        return false;
    }
    enum thread_motion motion = THREAD_RUNNING;
    if (only_running)
        motion = probe_call(&thread->probe, &call);
    if (motion == THREAD_RUNNING)
        read_moving_php(look);
    if (look->stack->php_failed) {
        /* Perhaps it has exited, or become another program. */
        enum refresh refresh = process_refresh_on_doubt(look->process);
        bool exiting = look->process->memory.failure == ESRCH; /* it still counts as running */
        motion = exiting ? THREAD_GONE : probe_call(&thread->probe, &call);
        if (refresh != REFRESH_SAME_CODE || motion == THREAD_GONE || motion == THREAD_NO_USER_STACK)
            look->stack->php_failed = false;
    }
    thread->gone = motion == THREAD_GONE || motion == THREAD_NO_USER_STACK;
    return look->stack->php || look->stack->php_failed;
}

static void unwind_capture(struct look *look)
{
    struct thread_stack *stack = look->stack;
    struct snapshot *snapshot = look->capture.snapshot;
    unwind(stack->space, &snapshot->registers, &snapshot->memory, &stack->native);
    thread_stack_note_end(stack);
    stack->call = snapshot->call;
    stack->thread_pointer = snapshot->registers.thread_pointer;
}

static bool is_uninterruptible(const struct probe *probe)
{
    struct task_stat stat;
    return task_read_stat(probe->pid, probe->tid, &stat) && stat.state == 'D';
}

/* Returns why the thread wasn't stopped and copied, or NULL if it was. */
static const char *stop(struct look *look)
{
    struct inspector *inspector = look->process->inspector;
    struct capture *capture = &look->capture;
    if (inspector->options.stops == STOP_NEVER)
        return capture->result == CAPTURE_RUNNING ? "it is running, and stops are off"
                                                  : "the rest needs a stop, and stops are off";
    if (look->thread->frozen ||
        (inspector->refused_stops >= MOST_REFUSED_STOPS && is_uninterruptible(capture->probe)))
        return "it would not stop";

    tracer_capture(&inspector->tracer, capture, 1);
    inspector->stops += capture->result == CAPTURED;
    inspector->refused_stops += capture->result == CAPTURE_WONT_STOP;
    if (capture->woke_a_call) {
        look->thread->settling_until_ns = monotonic_ns() + SETTLING_NS;
        look->thread->at_stop = capture->activity;
    }
    if (capture->result == CAPTURED)
        return NULL;
    return capture->result == CAPTURE_DENIED ? "it is traced, or may not be stopped"
                                             : "it would not stop";
}

/* A thread that our last stop woke needs a turn on a CPU to get back into its call. Taking it for
 * a running one, and stopping it again, could keep it from ever getting there. */
static void capture_once_settled(struct look *look)
{
    struct thread *thread = look->thread;
    capture_blocked(&look->capture);
    while (look->capture.result == CAPTURE_RUNNING && monotonic_ns() < thread->settling_until_ns) {
        if (look->capture.activity.switches != thread->at_stop.switches)
            thread->settling_until_ns = 0;
        usleep(SETTLING_POLL_US);
        capture_blocked(&look->capture);
    }
    thread->settling_until_ns = 0;
}

static void use_blocked_capture(struct look *look)
{
    struct thread_stack *stack = look->stack;
    unwind_capture(look);
    stack->settled = true;
    stack->activity = look->capture.activity;
    if (stack->native.end != UNWIND_NEEDS_REGISTER)
        return;
    struct snapshot *snapshot = look->capture.snapshot;
    if (register_cache_unwind(&look->thread->register_cache, stack->space, snapshot,
                              &stack->native)) {
        thread_stack_note_end(stack);
        return;
    }

    stack->cut_reason = stop(look);
    if (stack->cut_reason)
        return;
    unwind_capture(look);
    stack->settled = false;
    register_cache_remember(&look->thread->register_cache, &snapshot->registers, &stack->native);
}

static void warn_of_hidden_threads(struct inspector *inspector)
{
    inspector_warn_once(inspector,
                        error_new("/proc/PID/syscall can't be read, so blocked threads are stopped "
                                  "too, and may see EINTR; run as root, add the capability "
                                  "DAC_READ_SEARCH, or use --no-stop"));
}

static void use_stop(struct look *look)
{
    bool hidden = look->capture.result == CAPTURE_HIDDEN;
    const char *refusal = stop(look);
    if (!refusal) {
        if (hidden)
            warn_of_hidden_threads(look->process->inspector);
        unwind_capture(look);
        look->stack->running = !look->capture.woke_a_call;
        return;
    }
    /* It may have blocked for good, or exited, since it was seen running. */
    capture_blocked(&look->capture);
    if (look->capture.result == CAPTURED) {
        use_blocked_capture(look);
        return;
    }
    struct task_stat stat;
    const struct probe *probe = look->capture.probe;
    if (!task_read_stat(probe->pid, probe->tid, &stat) || stat.exiting)
        look->capture.result = CAPTURE_NO_USER_STACK;
    look->stack->running = !hidden;
    look->stack->cut_reason = refusal;
}

static bool attempt(struct look *look)
{
    struct process *process = look->process;
    thread_stack_reset(look->stack, process->space);
    look->capture = attempt_prepare(process, look->thread, &process->inspector->snapshot);
    capture_once_settled(look);
    if (look->capture.result == CAPTURED)
        use_blocked_capture(look);
    else if (look->capture.result == CAPTURE_RUNNING || look->capture.result == CAPTURE_HIDDEN)
        use_stop(look);
    /* A stop loses a thread that calls exec, which lives on under the process's id. */
    if (look->capture.result == CAPTURE_GONE && look->thread->probe.tid == process->pid)
        look->capture.result = CAPTURE_NO_USER_STACK;
    return note_result(look->thread, look->capture.result);
}

/* Frames in code that has been unloaded would get the names of what replaced it. */
static bool cut_at_unloaded_code(struct process *process, struct thread_stack *stack)
{
    size_t current = process_count_current_frames(process, &stack->native);
    if (current == stack->native.frames.count)
        return false;
    stack->native.frames.count = current;
    stack->native.end = UNWIND_NOT_MAPPED;
    stack->cut_reason = "it exited, or its code was unloaded";
    return true;
}

static bool deserves_another_attempt(struct look *look)
{
    struct process *process = look->process;
    const struct thread_stack *stack = look->stack;
    if (stack->native.frames.count == 0 && stack->native.end == UNWIND_ROOT)
        return false;
    if (attempt_fell_short(process, look->thread, look->capture.snapshot, &stack->native))
        return true;
    /* A stop can fall between two of the writes that push a PHP frame. */
    return stack->running && thread_runs_php(process, look->thread) &&
           process->php_stack.state == PHP_UNREADABLE;
}

static bool was_frozen_running(const struct thread *thread)
{
    return thread->state_before_freeze == 'R' && !thread->frozen->woke_a_call;
}

static bool look_at_native(struct look *look)
{
    const struct capture *frozen = look->thread->frozen;
    if (frozen && frozen->result == CAPTURED) {
        look->capture = *frozen;
        unwind_capture(look);
        look->stack->running = was_frozen_running(look->thread);
        return note_result(look->thread, CAPTURED);
    }
    for (int attempts = 1; attempt(look); attempts++) {
        /* Mending would replace the PHP reader, whose stack the other frozen threads go with. */
        if (attempts == MOST_ATTEMPTS || frozen) {
            cut_at_unloaded_code(look->process, look->stack);
            return true;
        }
        if (!deserves_another_attempt(look))
            return true;
    }
    return false;
}

static bool is_running(struct thread *thread)
{
    if (thread->frozen && thread->frozen->result == CAPTURED)
        return was_frozen_running(thread);
    struct blocked_call call;
    enum thread_motion motion = probe_call(&thread->probe, &call);
    thread->gone = motion == THREAD_GONE;
    thread->stackless = motion == THREAD_NO_USER_STACK;
    return motion == THREAD_RUNNING;
}

bool take_stack(struct process *process, struct thread *thread, bool only_running,
                struct thread_stack *stack)
{
    struct look look = {.process = process, .thread = thread, .stack = stack};
    thread_stack_reset(stack, process->space);
    if (process->inspector->options.frames == FRAMES_PHP)
        return look_at_php_alone(&look, only_running);

    if ((only_running && !is_running(thread)) || !look_at_native(&look) ||
        (only_running && !stack->running) || process->is_foreign)
        return false;
    if (!thread_runs_php(process, thread))
        return true;
    /* Frames of two instants are never joined: without native ones, PHP's stand alone. */
    if (stack->native.frames.count == 0)
        read_moving_php(&look);
    else
        thread_stack_add_php(stack, process->php, &process->php_stack);
    return true;
}

bool take_perf_sample(struct process *process, struct thread *thread, struct thread_stack *stack,
                      uint64_t *lost)
{
    struct look look = {.process = process, .thread = thread, .stack = stack};
    look.capture.snapshot = &process->inspector->snapshot;
    if (!perf_next(thread->perf, look.capture.snapshot, lost))
        return false;
    thread_stack_reset(stack, process->space);
    stack->running = true;
    unwind_capture(&look);
    if (stack->native.end == UNWIND_NOT_MAPPED &&
        process_refresh_on_doubt(process) == REFRESH_NEW_CODE)
        unwind_capture(&look);
    if (stack->native.end == UNWIND_NEEDS_MEMORY)
        stack->cut_reason = "beyond what perf events copy";

    /* Samples can't be taken again, and the others that wait may be from before the change too, so
     * the maps stay as they are until the round is over. */
    if (cut_at_unloaded_code(process, stack))
        process_refresh_soon(process);
    return true;
}
