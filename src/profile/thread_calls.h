/* What is usual for one thread: where it waits for work, and how its calls come and go. The stall
 * finder judges by it. A streak is a row of samples that are all within one call. */
#pragma once

#include "profile/profile.h"

/* The innermost node that both are, or are within; NO_ID if there is none. Either may be NO_ID. */
uint32_t common_node(const struct profile *profile, uint32_t a, uint32_t b);

/* A chain of functions, whatever their lines. */
struct call {
    uint32_t parent, depth, function;
};

enum { ROOT_CALL = 0 }; /* the empty chain, of depth 0 */

struct call_habits {
    uint32_t streaks, brief_streaks;
    uint32_t quick_returns; /* streaks that began after a single sample elsewhere */
    bool is_loop;           /* the thread waits for work within it */
    bool is_never_left;

    /* Private. */
    bool is_listed;
    uint64_t entered_at, left_at; /* in samples since the thread's first */
};

struct thread_calls {
    const struct profile *profile;
    VECTOR(struct call) tree;
    uint32_t *of_node; /* each node's call */

    /* Of the thread that was last studied. */
    const struct time_run *runs;
    size_t run_count;
    uint32_t *kept_depths;      /* by run: how many calls go on from the run before */
    struct call_habits *habits; /* by call */
    bool has_loop;

    /* Private. */
    struct sample_traits *traits;
    uint32_t home; /* the outermost call in which the thread waits for events, or NO_ID */
    VECTOR(uint32_t) listed;
};

void thread_calls_init(struct thread_calls *calls, const struct profile *profile);
void thread_calls_deinit(struct thread_calls *calls);

/* `runs` are all of one thread's, and are borrowed. The functions below take indexes into them. */
void thread_calls_study(struct thread_calls *calls, const struct time_run *runs, size_t count);

static inline uint32_t thread_calls_leaf(const struct thread_calls *calls, size_t run)
{
    return calls->of_node[calls->profile->samples.items[calls->runs[run].sample].node];
}

/* The run's call at this depth; NO_ID if its chain is shorter. */
uint32_t thread_calls_at(const struct thread_calls *calls, size_t run, uint32_t depth);

/* How many of the run's samples are evidence. In a coarse log, one speaks for all in its grain. */
uint32_t thread_calls_sightings(const struct thread_calls *calls, size_t run);

/* Whether the thread waited for work. A sleep in the middle of a job is no such wait. */
bool thread_calls_is_idle(const struct thread_calls *calls, size_t run);

/* Whether the run is in a web request that can be told from the next, by its start. A script may be
 * a server or a worker, and is not one. */
bool thread_calls_is_in_request(const struct thread_calls *calls, size_t run);
