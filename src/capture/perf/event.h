/* A perf event with its ring buffer, through which the kernel hands over samples and news of the
 * code that a process maps. */
#pragma once

#include <sys/types.h>

#include "capture/snapshot.h"

/* Nearly all that fits, as a record's size has 16 bits. */
enum { PERF_STACK_BYTES = 63 << 10 };

struct perf_request {
    pid_t tid;         /* the thread to watch, or 0 for whatever runs on `cpu` */
    int cpu;           /* without `tid` */
    int64_t period_ns; /* of CPU time between samples; 0 for no samples */
    size_t ring_size;  /* a power of two, or 0 for no ring */
    bool disabled;     /* at first; the event's descriptor then stays open */
    bool omits_stack;
    bool kernel_frames, frame_chain;
    bool reports_code; /* also write a record for each mapping of code, exec, fork and exit */
};

struct perf_event {
    int fd; /* -1 unless it was opened disabled */
    struct perf_event_mmap_page *control;
    size_t mapped_size;
    uint64_t sample_type;
    bool sees_kernel; /* it also samples in system calls, which takes privileges */
};

/* Returns 0 or an errno value: ESRCH if the thread is gone, ENOMEM if the ring can't be locked. */
int perf_event_open(const struct perf_request *request, struct perf_event *event) MUST_USE;
void perf_event_close(struct perf_event *event);

/* Whether that error would be the same for any other thread. */
bool perf_error_is_lasting(int code);

/* A number that changes whenever the event starts to count: when its thread gets a CPU, or when it
 * is enabled while its thread has one. Reading it takes no system call. */
uint32_t perf_event_arrivals(const struct perf_event *event);

enum perf_record_kind {
    PERF_SAMPLE,
    PERF_LOST,
    PERF_MAPPING,
    PERF_EXEC,
    PERF_RENAME,
    PERF_FORK, /* of a process or a thread */
    PERF_OTHER,
};

struct perf_record {
    enum perf_record_kind kind;
    int64_t time_ns; /* on the monotonic clock */
    pid_t pid, tid;  /* of the child, in a fork */
};

struct perf_details {
    uint64_t lost;          /* how many records */
    struct mapping mapping; /* its path is `text` */
    struct str text;        /* the thread's new name, after an exec or a renaming */
    pid_t parent_pid, parent_tid;
    struct buffer storage;
};

/* Describes the oldest record in the ring, and leaves it there. False if there is none. */
bool perf_event_peek(const struct perf_event *event, struct perf_record *record);

/* The next two read the rest of that record. This one fails if the thread had no user stack.
 * Without a stack in the sample, it leaves the snapshot's windows alone. */
bool perf_event_read_sample(const struct perf_event *event, struct snapshot *snapshot);
void perf_event_read_details(const struct perf_event *event, struct perf_details *details);

/* Removes the oldest record. */
void perf_event_advance(struct perf_event *event);
