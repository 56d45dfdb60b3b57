#include "capture/capture.h"

#include "capture/perf/event.h"
#include "process/live_memory.h"
#include "process/task.h"

void capture_copy(struct capture *capture, bool has_all_registers)
{
    struct snapshot *snapshot = capture->snapshot;
    struct live_memory live;
    live_memory_init(&live, capture->probe->tid);
    snapshot_copy_stack(snapshot, capture->plan, capture->maps, &live.memory);
    capture->has_all_registers = has_all_registers;
    kernel_stack_clear(&snapshot->kernel);
    if (capture->wants_kernel_frames)
        kernel_stack_read(capture->probe->pid, capture->probe->tid, &snapshot->kernel);
    /* A blocked thread that has been woken, but has not yet run, is in state R. */
    struct task_stat stat;
    if (capture->wanted_state && task_read_stat(capture->probe->pid, capture->probe->tid, &stat))
        capture->blocked_state = (char)(stat.state == 'R' ? 'S' : stat.state);
    if (capture->companion)
        capture->companion->read_still(capture, has_all_registers ? &snapshot->registers : NULL);
}

static bool read_activity(struct capture *capture)
{
    if (!capture->sleep_event)
        return probe_activity(capture->probe, &capture->activity);
    capture->activity = (struct activity){.switches = perf_event_arrivals(capture->sleep_event),
                                          .counts_arrivals = true,
                                          .is_from_event = true};
    return true;
}

/* The same call before and after isn't enough: it may have left, and come back to it. */
static bool has_not_run(struct capture *capture)
{
    return capture->sleep_event
               ? perf_event_arrivals(capture->sleep_event) == capture->activity.switches
               : probe_unmoved(capture->probe, &capture->activity, &capture->snapshot->call);
}

enum capture_result capture_blocked(struct capture *capture)
{
    struct snapshot *snapshot = capture->snapshot;
    if (!read_activity(capture))
        return CAPTURE_GONE;
    switch (probe_call(capture->probe, &snapshot->call)) {
    case THREAD_BLOCKED:
        break;
    case THREAD_RUNNING:
        return CAPTURE_RUNNING;
    case THREAD_HIDDEN:
        return CAPTURE_HIDDEN;
    case THREAD_NO_USER_STACK:
        return CAPTURE_NO_USER_STACK;
    case THREAD_GONE:
        return CAPTURE_GONE;
    }
    capture->history->last_call = snapshot->call;
    registers_from_blocked_call(snapshot->arch, &snapshot->call, &snapshot->registers);
    capture_copy(capture, false);
    if (!has_not_run(capture))
        return CAPTURE_BLOCKED;
    capture->was_running = false;
    capture->is_settled = true;
    return CAPTURED;
}
