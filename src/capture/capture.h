/* Taking a snapshot of one live thread: the request, and how it went. Every source fills the same
 * request, and sources.h chooses among them. */
#pragma once

#include "capture/perf/kernel_share.h"
#include "capture/snapshot.h"
#include "process/copy_plan.h"
#include "process/probe.h"

enum capture_result {
    CAPTURED,
    CAPTURE_NO_USER_STACK,
    CAPTURE_GONE,
    CAPTURE_FAILED, /* `obstacle` says why */

    /* Why one source couldn't do it, though another may. */
    CAPTURE_RUNNING,
    CAPTURE_BLOCKED,
    CAPTURE_HIDDEN, /* it is blocked, but /proc won't say where */
    CAPTURE_OFF_CPU,
    CAPTURE_IN_KERNEL,
    CAPTURE_UNAVAILABLE,
};

/* What one capture of a thread leaves for the next. Set `serial`, and leave the rest zero. */
struct capture_history {
    uint64_t serial; /* unlike the thread's id, never used for another thread */
    uint64_t last_sp;
    bool needed_all_registers;
    struct kernel_share kernel_share;

    /* For stops. */
    unsigned captures;
    bool waits_with_timeouts; /* in calls that a stop would make fail */
    uint64_t
        sleeps_after_stop; /* if it has no more than this, it hasn't waited since; 0 if unknown */
    int64_t settling_until_ns; /* a stop woke it, and it should soon be blocked again */
    struct activity at_stop;
    struct blocked_call last_call; /* that /proc showed */
};

struct capture;
struct perf_event;

/* Reads whatever else must be of the same instant as the stack. Its functions do nothing but read.
 * They may be called again, or on another thread. */
struct capture_companion {
    /* The thread stands still. `registers` is NULL unless all are known. */
    void (*read_still)(const struct capture *capture, const struct registers *registers);
    /* The thread runs on. The first says what the kernel should copy, and the second reads that.
     * `copy` is NULL if the copy failed, and otherwise gives live memory for all else. */
    void (*plan)(const struct capture *capture, struct copy_plan *plan);
    void (*read_copy)(const struct capture *capture, struct memory *copy);
    bool
        prefers_stop; /* it reads more of a thread that stands still, and the user asked for that */
};

struct capture {
    struct probe *probe;
    struct capture_history *history;
    const struct stack_plan *plan;
    const struct maps *maps;
    struct snapshot *snapshot;
    const struct capture_companion *companion; /* optional */
    void *context;                             /* the companion's */
    bool wants_all_registers; /* of a blocked thread, too, of which /proc shows only a few */
    bool wants_kernel_frames;
    const struct perf_event *sleep_event; /* optional: a cheaper proof that the thread didn't run */
    /* A state as ps shows it, or 0. If the thread has left it, the capture waits a little for it to
     * come back. A brief state often ends during the copy, and would else be seen too seldom. */
    char wanted_state;

    enum capture_result result;
    const char *obstacle; /* why it failed, or why it lacks registers that were wanted */
    bool was_running;     /* or waiting for a CPU */
    bool has_all_registers;
    bool is_settled;    /* it is blocked, and the copy stands as long as `activity` does */
    char blocked_state; /* with `wanted_state` and `is_settled` */
    struct activity activity;

    /* For stops. */
    int64_t left_its_calls_ns; /* when it was last known to be in no call; 0 if that isn't known */
    uint64_t sleeps_with_stop; /* what a stop at that time makes their count; 0 if unknown */
    bool woke_a_call;          /* the thread now runs only to block again */
};

/* The thread's state during the copy. After a stop of a blocked thread, it is the wanted one. */
static inline char capture_state(const struct capture *capture)
{
    if (capture->was_running)
        return 'R';
    if (capture->is_settled)
        return capture->blocked_state;
    return (char)(capture->wanted_state == 'R' ? 'S' : capture->wanted_state);
}

/* Copies a blocked thread, which notices nothing. Only the registers that /proc shows are known. */
enum capture_result capture_blocked(struct capture *capture);

/* For a thread that stands still: copies all else, once the snapshot has its registers. */
void capture_copy(struct capture *capture, bool has_all_registers);
