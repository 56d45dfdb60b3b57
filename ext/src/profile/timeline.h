/* A trace's calls in order: those that took at least a threshold, and every query and URL.
 *
 * A kept call's callers are kept too. When the timeline is full, the threshold doubles and the
 * calls under it are dropped, so it always covers the whole run. */
#pragma once

#include "base/buffer.h"
#include "profile/edges.h"

struct timeline_options {
    int64_t threshold_us; /* 0 for no timeline */
    size_t limit;         /* on the number of calls */
};

/* Times are in ticks. */
struct kept_call {
    const struct edge *path;
    int64_t start, end;
    size_t heap_at_start, heap_at_end; /* PHP's memory in use, in bytes */
};

struct timeline {
    struct timeline_options options;
    int64_t threshold; /* in ticks */
    unsigned doublings;
    /* As struct kept_call, in the order in which they ended. */
    struct buffer calls;
};

/* If there is to be a timeline, this may take 50 µs, to learn the clock's rate. */
void timeline_init(struct timeline *timeline, struct timeline_options options);
void timeline_deinit(struct timeline *timeline);

void timeline_add(struct timeline *timeline, const struct edge *path, int64_t start, int64_t end,
                  size_t heap_at_start);

static inline bool timeline_is_on(const struct timeline *timeline)
{
    return timeline->options.threshold_us > 0;
}

static inline struct kept_call *timeline_calls(const struct timeline *timeline, size_t *count)
{
    *count = timeline->calls.length / sizeof(struct kept_call);
    return (struct kept_call *)timeline->calls.bytes;
}
