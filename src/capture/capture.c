#include "capture/capture.h"

#include "process/live_memory.h"

/* A thread that wakes during this many copies in a row counts as running. */
enum { BLOCKED_TRIES = 3 };

void capture_copy(struct capture *capture, bool stopped)
{
    struct live_memory live;
    live_memory_init(&live, capture->probe->tid);
    snapshot_copy_stack(capture->snapshot, capture->plan, capture->maps, &live.memory);
    if (capture->read_more)
        capture->read_more(capture, stopped ? &capture->snapshot->registers : NULL);
}

static enum capture_result copy_while_blocked(struct capture *capture)
{
    struct snapshot *snapshot = capture->snapshot;
    for (int i = 0; i < BLOCKED_TRIES; i++) {
        if (!probe_activity(capture->probe, &capture->activity))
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
        registers_from_blocked_call(snapshot->arch, &snapshot->call, &snapshot->registers);
        capture_copy(capture, false);
        /* The same call before and after isn't enough: it may have left, and come back to it. */
        if (probe_unmoved(capture->probe, &capture->activity, &snapshot->call))
            return CAPTURED;
    }
    return CAPTURE_RUNNING;
}

void capture_blocked(struct capture *capture)
{
    capture->result = copy_while_blocked(capture);
}
