/* Follows a stall whose beginning is no longer in the ring, where the stall finder can't judge it.
 * The stall goes on while its thread stays in the same request, or within the same calls. */
#pragma once

#include "profile/stalls.h"

struct anchor {
    pid_t pid, tid;
    int64_t request_start_ns; /* 0 outside a request */
    size_t depth;             /* of the calls */
    uint64_t hash;            /* of their names */
};

struct anchor anchor_of(const struct profile *profile, const struct stall *stall);

/* Moves `*end_ns` on, to where the thread left. Returns false if it hasn't been seen to leave. */
bool anchor_find_end(const struct anchor *anchor, const struct profile *profile, int64_t *end_ns);
