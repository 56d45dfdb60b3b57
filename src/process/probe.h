/* Asking whether a thread is blocked and whether it has run, cheaply and without its noticing. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "arch/registers.h"

/* Keeps the thread's /proc files open between questions, while descriptors are plentiful. */
struct probe {
    pid_t pid, tid;
    int activity_fd, call_fd;
};

void probe_init(struct probe *probe, pid_t pid, pid_t tid);

/* Closes the files. The probe can still be used, and opens them again. */
void probe_rest(struct probe *probe);

/* Whether a descriptor may be kept open merely to save time. */
bool descriptor_is_affordable(int fd);

/* Scheduler counters. A blocked thread with the same ones as before has not run since. */
struct activity {
    uint64_t run_ns, switches;
    bool counts_arrivals; /* they change as a thread gets the CPU, not only as it leaves it */
    bool is_from_event;   /* `switches` is a perf event's `perf_event_arrivals`, and all there is */
};

/* False if the thread is gone. */
bool probe_activity(struct probe *probe, struct activity *activity);

static inline bool activity_equal(const struct activity *a, const struct activity *b)
{
    return a->run_ns == b->run_ns && a->switches == b->switches;
}

enum thread_motion {
    THREAD_BLOCKED, /* or stopped */
    THREAD_RUNNING, /* or waiting for a CPU */
    THREAD_NO_USER_STACK,
    THREAD_GONE,
    THREAD_HIDDEN, /* blocked, but the kernel won't tell where */
};

/* Fills `call` for THREAD_BLOCKED. */
enum thread_motion probe_call(struct probe *probe, struct blocked_call *call);

/* Whether the thread is still in that call, and has not run since `activity` was read. */
bool probe_unmoved(struct probe *probe, const struct activity *activity,
                   const struct blocked_call *call);
