#include "inspect/take_stack.h"

#include <unistd.h>

#include "base/clock.h"
#include "inspect/capture_retry.h"
#include "inspect/php_frames.h"
#include "process/task.h"

#define SETTLING_NS (5 * NS_PER_MS)

enum {
    SETTLING_POLL_US = 20,
    MOST_REFUSED_STOPS = 5, /* in a round: a dead NFS mount can hold hundreds of threads */
};

struct stack_request {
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

static void unwind_capture(struct stack_request *request)
{
    struct thread_stack *stack = request->stack;
    struct snapshot *snapshot = request->capture.snapshot;
    thread_stack_unwind(stack, &snapshot->registers, &snapshot->memory);
    stack->call = snapshot->call;
    stack->thread_pointer = snapshot->registers.thread_pointer;
}

static bool is_uninterruptible(const struct probe *probe)
{
    struct task_stat stat;
    return task_read_stat(probe->pid, probe->tid, &stat) && stat.state == 'D';
}

/* Returns why the thread wasn't stopped and copied, or NULL if it was. */
static const char *stop(struct stack_request *request)
{
    struct inspector *inspector = request->process->inspector;
    struct capture *capture = &request->capture;
    if (inspector->options.stops == STOP_NEVER)
        return capture->result == CAPTURE_RUNNING ? "it is running, and stops are off"
                                                  : "the rest needs a stop, and stops are off";
    if (request->thread->frozen ||
        (inspector->refused_stops >= MOST_REFUSED_STOPS && is_uninterruptible(capture->probe)))
        return "it would not stop";

    tracer_capture(&inspector->tracer, capture, 1);
    inspector->stops += capture->result == CAPTURED;
    inspector->refused_stops += capture->result == CAPTURE_WONT_STOP;
    if (capture->woke_a_call) {
        request->thread->settling_until_ns = monotonic_ns() + SETTLING_NS;
        request->thread->at_stop = capture->activity;
    }
    if (capture->result == CAPTURED)
        return NULL;
    return capture->result == CAPTURE_DENIED ? "it is traced, or may not be stopped"
                                             : "it would not stop";
}

/* A thread that our last stop woke needs a turn on a CPU to get back into its call. Taking it for
 * a running one, and stopping it again, could keep it from ever getting there. */
static void capture_once_settled(struct stack_request *request)
{
    struct thread *thread = request->thread;
    capture_blocked(&request->capture);
    while (request->capture.result == CAPTURE_RUNNING &&
           monotonic_ns() < thread->settling_until_ns) {
        if (request->capture.activity.switches != thread->at_stop.switches)
            thread->settling_until_ns = 0;
        usleep(SETTLING_POLL_US);
        capture_blocked(&request->capture);
    }
    thread->settling_until_ns = 0;
}

static void use_blocked_capture(struct stack_request *request)
{
    struct thread_stack *stack = request->stack;
    unwind_capture(request);
    stack->settled = true;
    stack->activity = request->capture.activity;
    if (stack->native.end != UNWIND_NEEDS_REGISTER)
        return;
    struct snapshot *snapshot = request->capture.snapshot;
    if (register_cache_unwind(&request->thread->register_cache, snapshot, stack))
        return;

    stack->cut_reason = stop(request);
    if (stack->cut_reason)
        return;
    unwind_capture(request);
    stack->settled = false;
    register_cache_remember(&request->thread->register_cache, &snapshot->registers, &stack->native);
}

static void warn_of_hidden_threads(struct inspector *inspector)
{
    inspector_warn_once(inspector,
                        error_new("/proc/PID/syscall can't be read, so blocked threads are stopped "
                                  "too, and may see EINTR; run as root, add the capability "
                                  "DAC_READ_SEARCH, or use --no-stop"));
}

static void use_stop(struct stack_request *request)
{
    bool hidden = request->capture.result == CAPTURE_HIDDEN;
    const char *refusal = stop(request);
    if (!refusal) {
        if (hidden)
            warn_of_hidden_threads(request->process->inspector);
        unwind_capture(request);
        request->stack->running = !request->capture.woke_a_call;
        return;
    }
    /* It may have blocked for good, or exited, since it was seen running. */
    capture_blocked(&request->capture);
    if (request->capture.result == CAPTURED) {
        use_blocked_capture(request);
        return;
    }
    struct task_stat stat;
    const struct probe *probe = request->capture.probe;
    if (!task_read_stat(probe->pid, probe->tid, &stat) || stat.exiting)
        request->capture.result = CAPTURE_NO_USER_STACK;
    request->stack->running = !hidden;
    request->stack->cut_reason = refusal;
}

static bool capture_once(struct stack_request *request)
{
    struct process *process = request->process;
    thread_stack_reset(request->stack, process->space);
    request->capture = capture_prepare(process, request->thread, &process->inspector->snapshot);
    capture_once_settled(request);
    if (request->capture.result == CAPTURED)
        use_blocked_capture(request);
    else if (request->capture.result == CAPTURE_RUNNING ||
             request->capture.result == CAPTURE_HIDDEN)
        use_stop(request);
    /* A stop loses a thread that calls exec, which lives on under the process's id. */
    if (request->capture.result == CAPTURE_GONE && request->thread->probe.tid == process->pid)
        request->capture.result = CAPTURE_NO_USER_STACK;
    return note_result(request->thread, request->capture.result);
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

static bool deserves_another_capture(struct stack_request *request)
{
    struct process *process = request->process;
    const struct thread_stack *stack = request->stack;
    if (stack->native.frames.count == 0 && stack->native.end == UNWIND_ROOT)
        return false;
    if (capture_fell_short(process, request->thread, request->capture.snapshot, &stack->native))
        return true;
    /* A stop can fall between two of the writes that push a PHP frame. */
    return stack->running && request->thread->php_stack.state == PHP_UNREADABLE;
}

static bool was_frozen_running(const struct thread *thread)
{
    return thread->state_before_freeze == 'R' && !thread->frozen->woke_a_call;
}

static bool take_native_stack(struct stack_request *request)
{
    const struct capture *frozen = request->thread->frozen;
    if (frozen && frozen->result == CAPTURED) {
        request->capture = *frozen;
        unwind_capture(request);
        request->stack->running = was_frozen_running(request->thread);
        return note_result(request->thread, CAPTURED);
    }
    for (int captures = 1; capture_once(request); captures++) {
        /* Reading the maps again could drop what was read of the other frozen threads. */
        if (captures == MOST_CAPTURES || frozen) {
            cut_at_unloaded_code(request->process, request->stack);
            return true;
        }
        if (!deserves_another_capture(request))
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
    struct stack_request request = {.process = process, .thread = thread, .stack = stack};
    thread_stack_reset(stack, process->space);
    if (process->inspector->options.frames == FRAMES_PHP)
        return php_frames_take_alone(process, thread, only_running, stack);

    if ((only_running && !is_running(thread)) || !take_native_stack(&request) ||
        (only_running && !stack->running) || process->is_foreign)
        return false;
    /* Frames of two instants are never joined: without native ones, PHP's stand alone. */
    if (stack->native.frames.count == 0)
        php_frames_read_moving(process, thread, stack);
    else
        thread_stack_add_php(stack, &thread->php_stack);
    return true;
}

bool take_perf_sample(struct process *process, struct thread *thread, struct thread_stack *stack,
                      uint64_t *lost)
{
    struct stack_request request = {.process = process, .thread = thread, .stack = stack};
    request.capture.snapshot = &process->inspector->snapshot;
    if (!perf_next(thread->perf, request.capture.snapshot, lost))
        return false;
    thread_stack_reset(stack, process->space);
    stack->running = true;
    unwind_capture(&request);
    if (stack->native.end == UNWIND_NOT_MAPPED &&
        process_refresh_on_doubt(process) == REFRESH_NEW_CODE)
        unwind_capture(&request);
    if (stack->native.end == UNWIND_NEEDS_MEMORY)
        stack->cut_reason = "beyond what perf events copy";

    /* Samples can't be taken again, and the others that wait may be from before the change too, so
     * the maps stay as they are until the round is over. */
    if (cut_at_unloaded_code(process, stack))
        process_refresh_soon(process);
    return true;
}
