/* What a run has counted. It is all integers, and outside PHP's heap. The totals of a call include
 * its callees. */
#pragma once

#include "base/clock.h"
#include "profile/memo.h"
#include "profile/timeline.h"

struct profile {
    struct function_table functions;
    /* The call graph. Callers and callees are vertices (see below), and main()'s caller is 0. */
    struct edge_table edges;
    /* The call tree, if `has_paths`. Each edge is one call path: its `caller` is the address of its
     * parent's edge, or 0 for main(), and its `callee` is a location (see below), or a vertex
     * in a sampled profile that keeps no definitions. */
    struct edge_table paths;
    bool has_paths;
    /* The paths count bytes, and there is no call graph. */
    bool has_allocations;
    unsigned flags;
    /* Where `functions` and `edges` go in the end, or NULL, and whether they came from there. If
     * so, they also hold what only earlier runs saw: edges without a rank. */
    struct memo *memo;
    bool is_recalled;

    int64_t start_ns; /* since 1970 */
    int64_t duration_ns;
    double ticks_per_ns;
    /* 0 for a trace. In a sampled profile `calls` counts samples. */
    int64_t interval_ns;
    /* The samples in order, as struct repeated_sample, and the time from the start to the first. */
    struct buffer timeline;
    int64_t first_sample_ns;
    /* A trace's calls in order, and when main() began. With them there is no call graph, and paths
     * are ranked as they begin, so that parents come first. */
    struct timeline calls;
    int64_t start_ticks;
};

/* Consecutive samples that have the same stack. */
struct repeated_sample {
    const struct edge *path;
    int64_t count;
};

static inline struct repeated_sample *profile_timeline(const struct profile *profile, size_t *count)
{
    *count = profile->timeline.length / sizeof(struct repeated_sample);
    return (struct repeated_sample *)profile->timeline.bytes;
}

/* Whether the profile can be saved as pprof. */
static inline bool profile_has_call_paths(const struct profile *profile)
{
    return profile->has_paths && profile->functions.keep_definitions;
}

/* A location is a function and a line in it. A trace knows no lines, so there it is just the id. */
static inline uint64_t location_make(uint32_t function, uint32_t line)
{
    return (uint64_t)line << 32 | function;
}

static inline uint32_t location_function(uint64_t location)
{
    return (uint32_t)location;
}

static inline uint32_t location_line(uint64_t location)
{
    return (uint32_t)(location >> 32);
}

/* A vertex is a function at one depth of recursion, which is shown as `name@depth`. */
static zend_always_inline uint64_t vertex_make(uint32_t function, uint32_t depth)
{
    return (uint64_t)depth << 32 | function;
}

static zend_always_inline uint32_t vertex_function(uint64_t vertex)
{
    return (uint32_t)vertex;
}

static inline uint32_t vertex_depth(uint64_t vertex)
{
    return (uint32_t)(vertex >> 32);
}

static inline const struct edge *path_parent(const struct edge *path)
{
    return (const struct edge *)(uintptr_t)path->caller;
}

static inline int64_t profile_microseconds(const struct profile *profile, int64_t ticks)
{
    return (int64_t)((double)ticks / (profile->ticks_per_ns * NS_PER_US));
}

/* `memo` must be NULL unless this is a trace that keeps no paths and ignores no function. */
void profile_init(struct profile *profile, const struct slots *slots, struct memo *memo,
                  unsigned flags, bool has_paths);
/* Marks the run's ids as used up in `slots`. Call before the next profile is made with them. */
void profile_retire(const struct profile *profile, struct slots *slots);
void profile_deinit(struct profile *profile);
void profile_append_vertex(const struct profile *profile, uint64_t vertex, struct buffer *text);

/* The edges as xhprof_disable() returns them. */
void profile_to_array(const struct profile *profile, zval *array);
/* Appends what PHP's serialize() would make of that array. It does not use PHP's heap, which a
 * dying request may have used up. */
void profile_serialize(const struct profile *profile, struct buffer *out);
