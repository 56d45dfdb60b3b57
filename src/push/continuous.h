/* Continuous profiling: samples without end, and sends a profile to Pyroscope every few seconds. */
#pragma once

#include "push/server.h"
#include "record/loop.h"

struct continuous_options {
    struct server *server;
    const struct packing *packing;
    int64_t interval_ns; /* between profiles */
    size_t queue_bytes;  /* how much may wait while the server is down */

    /* The programs to sample again when they restart, as for `loop_follow_restarts`. If there are
     * none, sending ends with the recorder's last process. */
    const pid_t *pids;
    size_t pid_count;
    const char *pid_file;

    struct warnings *warnings; /* also gets the totals, every hour and at the end */
};

/* Samples and sends until one of the limits is reached. `*complete` says whether every sample was
 * delivered and every child process could be read. It fails only if sending can't be started. */
struct error *push_continuously(struct recorder *recorder, struct loop_limits limits,
                                const struct continuous_options *options, bool *complete) MUST_USE;
