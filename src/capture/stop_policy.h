/* When threads may be stopped with ptrace. */
#pragma once

#include <stdbool.h>

enum stop_policy {
    STOP_AS_LAST_RESORT, /* where no other source will do, and the thread is unlikely to notice */
    STOP_NEVER,
    STOP_ON_REQUEST, /* instead of perf events and BPF, one thread at a time */
    STOP_ALL_AT_ONCE,
};

static inline bool stops_are_requested(enum stop_policy policy)
{
    return policy == STOP_ON_REQUEST || policy == STOP_ALL_AT_ONCE;
}
