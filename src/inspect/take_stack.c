#include "inspect/take_stack.h"

#include "inspect/capture_retry.h"
#include "inspect/php_frames.h"

struct stack_request {
    struct process *process;
    struct thread *thread;
    struct thread_stack *stack;
    struct capture capture;
};

static void use_capture(struct stack_request *request)
{
    const struct capture *capture = &request->capture;
    struct thread_stack *stack = request->stack;
    stack->running = capture->was_running;
    if (capture->result != CAPTURED) {
        stack->cut_reason = capture->obstacle;
        return;
    }
    if (capture->was_running && !capture->snapshot->windows[0].size) {
        thread_stack_without_memory(stack, capture->snapshot, &request->process->inspector->kernel);
        return;
    }
    thread_stack_unwind_snapshot(stack, capture->snapshot, &request->process->inspector->kernel);
    stack->state = (char)(capture->wanted_state ? capture_state(capture) : 0);
    stack->settled = capture->is_settled;
    stack->activity = capture->activity;
}

/* Returns false for a thread that has no stack any more. */
static bool capture_and_unwind(struct stack_request *request, bool wants_all_registers)
{
    struct process *process = request->process;
    struct thread *thread = request->thread;
    struct capture *capture = &request->capture;
    thread_stack_reset(request->stack, process->space);
    *capture = capture_prepare(process, thread, &process->inspector->snapshot);
    capture->wants_all_registers = wants_all_registers;
    capture_thread(&process->inspector->sources, capture);

    /* A thread that calls exec seems to be gone, but lives on under the process's id. */
    thread->gone = capture->result == CAPTURE_GONE && thread->probe.tid != process->pid;
    thread->stackless =
        !thread->gone && capture->result != CAPTURED && capture->result != CAPTURE_FAILED;
    if (thread->gone || thread->stackless)
        return false;
    use_capture(request);
    return true;
}

static bool lacks_a_register(const struct stack_request *request)
{
    return request->stack->native.end == UNWIND_NEEDS_REGISTER &&
           !request->capture.has_all_registers;
}

/* The last resort, for a thread that may not be stopped. */
static void unwind_without_register(struct stack_request *request)
{
    request->stack->may_read_code = true;
    use_capture(request);
    if (!request->stack->cut_reason)
        return;
    request->stack->cut_reason = request->capture.obstacle;
    capture_warn_of_cut(&request->process->inspector->sources, &request->capture);
}

/* Code with frame pointers needs a register that /proc doesn't show. */
static bool capture_with_enough_registers(struct stack_request *request)
{
    struct register_cache *cache = &request->thread->register_cache;
    struct thread_stack *stack = request->stack;
    if (!capture_and_unwind(request, false))
        return false;
    if (!lacks_a_register(request) || register_cache_unwind(cache, &request->capture, stack))
        return true;

    if (!capture_and_unwind(request, true))
        return false;
    if (lacks_a_register(request))
        unwind_without_register(request);
    else if (request->capture.result == CAPTURED && !stack->running && !stack->settled)
        register_cache_remember(cache, &request->capture, &stack->native); /* it took a stop */
    return true;
}

static bool deserves_another_capture(struct stack_request *request)
{
    const struct thread_stack *stack = request->stack;
    if (request->capture.result != CAPTURED)
        return false;
    /* That is a true sample, but of little use in a dump. */
    if (stack->native.frames.count == 0 && stack->native.end == UNWIND_ROOT)
        return !request->process->inspector->options.is_sampling;
    return (capture_fell_short(request->process, request->thread, request->capture.snapshot,
                               &stack->native) ||
            (stack->running && php_frames_failed(request->thread)));
}

static bool take_native_stack(struct stack_request *request)
{
    struct thread *thread = request->thread;
    const struct native_stack *native = &request->stack->native;
    for (int captures = 1; capture_with_enough_registers(request); captures++) {
        /* Reading the maps again could drop what was read of other threads that are frozen. */
        bool is_last = captures == MOST_CAPTURES || thread->frozen;
        if (!is_last && deserves_another_capture(request))
            continue;
        size_t current =
            is_last ? process_count_current_frames(request->process, native) : native->frames.count;
        /* Another capture would mostly land in other code, and so bias the shares. */
        thread_stack_cut_at_unloaded_code(
            request->stack,
            swap_watch_count_certain(&thread->swap_watch, &thread->probe, native, current));
        return true;
    }
    return false;
}

static bool is_running(struct thread *thread)
{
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

    if (thread->frozen && thread->frozen->result == CAPTURED) {
        request.capture = *thread->frozen;
        request.capture.was_running =
            thread->state_before_freeze == 'R' && !thread->frozen->woke_a_call;
        thread->gone = thread->stackless = false;
        use_capture(&request);
    } else if ((only_running && !is_running(thread)) || !take_native_stack(&request)) {
        return false;
    }
    if ((only_running && !stack->running) || process->is_foreign)
        return false;
    php_frames_add_to_stack(process, thread, stack);
    return true;
}
