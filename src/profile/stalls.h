/* Finding the times that a thread stayed in one piece of work, or PHP in one request.
 * docs/timeline.md gives the rules, and what sampling can't tell apart. */
#pragma once

#include "profile/profile.h"

struct stall {
    int64_t start_ns, length_ns; /* in the time log's terms, as are the next two */
    uint32_t thread;
    uint32_t request; /* NO_REQUEST unless the stall is a PHP request */

    /* The longest chain of functions that holds most of the time, and how much it holds. */
    uint32_t node;
    int64_t node_ns;
    uint32_t sample;    /* of those within that chain, the one that took longest */
    int64_t waiting_ns; /* of the whole stall; for the rest, the thread ran, or it isn't known */

    /* It was under way at the thread's first sample, or still at its last: it may be longer. */
    bool began_earlier, is_unfinished;
    /* Its chain goes on beyond a hole in the samples, so it may be part of a longer one. */
    bool borders_hole;
};

typedef VECTOR(struct stall) stall_list;

/* Replaces what `stalls` held with those of at least `least_ns`, in order of their start. The
 * other work in the profile shows what is usual for each thread, so more of it judges better. */
void profile_find_stalls(const struct profile *profile, int64_t least_ns, stall_list *stalls);
