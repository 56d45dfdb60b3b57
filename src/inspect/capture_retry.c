#include "inspect/capture_retry.h"

#include "inspect/php_frames.h"

struct capture capture_prepare(struct process *process, struct thread *thread,
                               struct snapshot *snapshot)
{
    struct capture capture = {.probe = &thread->probe,
                              .history = &thread->history,
                              .plan = &thread->plan,
                              .maps = &process->maps,
                              .snapshot = snapshot,
                              .wanted_state = thread->wanted_state,
                              .sleep_event = thread->sleep_event,
                              .wants_kernel_frames = process->inspector->options.kernel_frames};
    thread->plan.follows_frame_pointer = address_space_runs_go(process->space);
    php_frames_add_to_capture(process, thread, &capture);
    swap_watch_arm(&thread->swap_watch, &thread->probe);
    return capture;
}

static uint64_t bytes_used(const struct native_stack *stack)
{
    uint64_t used = 0;
    for (size_t i = 1; i < stack->frames.count; i++) {
        const struct native_frame *callee = &stack->frames.items[i - 1];
        if (!callee->signal_trampoline)
            used += callee[1].sp - callee->sp;
    }
    return used;
}

bool capture_fell_short(struct process *process, struct thread *thread,
                        const struct snapshot *snapshot, const struct native_stack *stack)
{
    /* The copy may be from before the change or after it, so it can't just be unwound again. */
    size_t current = process_count_current_frames(process, stack);
    if (current < stack->frames.count) {
        uint64_t address = frame_lookup_address(&stack->frames.items[current]);
        swap_watch_note(&thread->swap_watch, maps_find(&process->maps, address));
        return process_refresh(process) != REFRESH_FAILED;
    }
    if (stack->end == UNWIND_ROOT && thread->plan.depth)
        stack_plan_narrow(&thread->plan, snapshot, bytes_used(stack));
    if (stack->end != UNWIND_NOT_MAPPED && stack->end != UNWIND_NEEDS_MEMORY)
        return false;
    if (process_refresh_on_doubt(process) == REFRESH_NEW_CODE)
        return true;
    return stack->end == UNWIND_NEEDS_MEMORY && stack->frames.count > 0 &&
           stack_plan_widen(&thread->plan, snapshot, &process->maps,
                            vector_last(&stack->frames)->sp, stack->end_address);
}
