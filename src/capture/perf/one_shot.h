/* Copying a running thread with a single perf sample, in place of a stop.
 *
 * The thread's event is disabled except for one tick of a very short timer. The kernel copies the
 * thread in that interrupt, which no system call notices. */
#pragma once

#include "capture/bpf/copier.h"
#include "capture/perf/event.h"

/* Events are kept open for this many threads, those that were sampled last. */
enum { MOST_ONE_SHOTS = 64 };

struct one_shot {
    struct perf_event event;
    uint64_t serial; /* of its thread */
    uint64_t last_use;
    bool has_copier;
    bool owes_a_sample; /* it was disabled before its tick came */
    unsigned misses;    /* in a row */
};

/* All zeroes is ready for use. It must not move. */
struct one_shots {
    int failure;    /* the errno value with which the last event couldn't be opened, or 0 */
    bool forbidden; /* no event can be */
    bool user_only; /* we may sample only outside system calls */
    struct copier copier;

    /* Private. */
    struct one_shot shots[MOST_ONE_SHOTS];
    uint64_t uses;
};

void one_shots_deinit(struct one_shots *shots);

/* Does now what would make the first samples slow: the machine's first event takes milliseconds. */
void one_shots_prepare(struct one_shots *shots);

/* Whether the thread has an event already, so that a sample is the quickest way to try. */
bool one_shots_has(struct one_shots *shots, const struct capture *capture);

struct one_shot_patience {
    int64_t for_cpu_ns;       /* how long to wait for a thread that has no CPU to get one */
    int64_t for_user_code_ns; /* with `user_only`, how long it may run in the kernel first */
    bool through_naps;        /* go on waiting for a CPU if the thread blocks */
};

/* The result is one of these:
 *   CAPTURED, CAPTURE_GONE, CAPTURE_NO_USER_STACK
 *   CAPTURE_BLOCKED       it blocked first
 *   CAPTURE_OFF_CPU       it is waiting for a CPU
 *   CAPTURE_IN_KERNEL     it is running where we may not sample
 *   CAPTURE_UNAVAILABLE   perf events can't be used, or the capture needs BPF and that can't be */
enum capture_result one_shot_capture(struct one_shots *shots, struct capture *capture,
                                     struct one_shot_patience patience);
