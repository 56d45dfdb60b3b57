/* Building a profile from threads' stacks, which logs and dumps give leaf first. */
#pragma once

#include "profile/profile.h"

/* Any of the three may be empty. */
struct thread_labels {
    struct str pid, tid, name;
};

/* An empty tree that counts samples. */
void thread_stacks_init(struct profile *profile);

/* Returns the label set for a thread. Past MAX_LABELLED_THREADS, further threads lose their ids and
 * keep only their name, so that memory stays flat however many threads come and go. */
uint32_t thread_stacks_labels(struct profile *profile, struct thread_labels labels);

/* The functions that mark a truncated stack and an idle PHP worker. A recording uses the same
 * names. */
uint32_t thread_stacks_truncated(struct profile *profile, struct str reason);
uint32_t thread_stacks_idle(struct profile *profile);

/* Counts the stack `count` times, and empties it. */
struct error *thread_stacks_add(struct profile *profile, function_chain *leaf_first,
                                uint32_t label_set, int64_t count) MUST_USE;
