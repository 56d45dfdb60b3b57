/* What a run has counted. It is all integers, and outside PHP's heap. The totals of a call include
 * its callees. */
#pragma once

#include "base/clock.h"
#include "profile/edges.h"
#include "profile/functions.h"

struct profile {
    struct function_table functions;
    /* The call graph. Callers and callees are vertices (see below), and main()'s caller is 0. */
    struct edge_table edges;
    /* The call tree, if `has_paths`. Each edge is one call path: its `caller` is the address of its
     * parent's edge, or 0 for main(), and its `callee` is a function id. */
    struct edge_table paths;
    bool has_paths;
    unsigned flags;

    int64_t start_ns; /* since 1970 */
    int64_t duration_ns;
    double ticks_per_ns;
    /* 0 for a trace. In a sampled profile `calls` counts samples. */
    int64_t interval_ns;
};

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

void profile_init(struct profile *profile, const struct slots *slots, unsigned flags,
                  bool has_paths);
void profile_deinit(struct profile *profile);
void profile_append_vertex(const struct profile *profile, uint64_t vertex, struct buffer *text);

/* The edges as xhprof_disable() returns them. */
void profile_to_array(const struct profile *profile, zval *array);
/* Appends what PHP's serialize() would make of that array. It does not use PHP's heap, which a
 * dying request may have used up. */
void profile_serialize(const struct profile *profile, struct buffer *out);
