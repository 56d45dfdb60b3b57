/* Counts and times every call.
 *
 * The tracer keeps a stack of the calls that began during the run. A call's edge is prefetched when
 * the call begins, and looked up only when it ends. In a large application the edge table is seldom
 * in the CPU's cache, and this way the wait for memory overlaps with the call itself. */
#pragma once

#include "profile/profile.h"
#include "trace/meter.h"

struct open_call {
    /* What identifies the call when it ends: its frame, or what is being compiled. */
    const void *handle;
    uint64_t vertex;
    struct metrics start;
    /* The call's node in the call tree. NULL if there is no tree, or if it is cut off above
     * here. */
    struct edge *path;
    /* The call goes on in a resumed Fiber with the same caller as before, so it has already been
     * counted. */
    bool is_resumed;
};

struct tracer {
    /* The innermost open call, the last one that there is room for, and the array's start. */
    struct open_call *top, *last, *stack;
    struct profile *profile;
    struct meter meter;
    struct clock_stamp start;

    /* A running Fiber's calls lie on top of the calls of whoever resumed it. `fiber_base` is the
     * index of its first call, and `outer_bases` is a stack of that index for each Fiber that it
     * interrupted. */
    size_t fiber_base;
    struct buffer outer_bases;
    /* The open calls of each suspended Fiber, keyed by the Fiber's address. */
    HashTable suspended;
};

/* Begins the call of main(). */
void tracer_start(struct tracer *tracer, struct profile *profile);
/* Ends every open call, and frees everything but the profile. */
void tracer_stop(struct tracer *tracer);

void tracer_begin(struct tracer *tracer, zend_execute_data *frame);
void tracer_end(struct tracer *tracer, const zend_execute_data *frame);

/* Like tracer_begin() and tracer_end(), for work that has no frame, such as compiling. */
void tracer_open(struct tracer *tracer, const void *handle, uint32_t function);
void tracer_close(struct tracer *tracer, const void *handle);

void tracer_enter_fiber(struct tracer *tracer, const void *fiber);
void tracer_leave_fiber(struct tracer *tracer, const void *fiber, bool has_ended);

/* Whether the run needs only counts and wall time from the TSC. If so, the two functions below may
 * replace tracer_begin() and tracer_end(), which they call only for something new or unusual. They
 * read the TSC first: reading it waits for the loads before it, while the loads after it overlap
 * with PHP's own work. */
static inline bool tracer_has_fast_path(const struct tracer *tracer)
{
    return clock_uses_tsc && !tracer->profile->has_paths &&
           !(tracer->meter.flags & (FLAG_CPU | FLAG_MEMORY));
}

static zend_always_inline void tracer_begin_fast(struct tracer *tracer, struct profile *profile,
                                                 zend_execute_data *frame, bool is_builtin)
{
    int64_t now = clock_tsc();
    const struct slots *slots = &profile->functions.slots;
    const uintptr_t *slot =
        is_builtin ? slot_of_builtin(slots, frame) : slot_of_user_code(slots, frame);
    struct open_call *top = tracer->top;
    uint32_t id;
    if (EXPECTED(function_id_is_cached(&profile->functions, slot, &id) && id != FUNCTION_SKIPPED &&
                 top != tracer->last)) {
        top[1].handle = frame;
        top[1].vertex = vertex_make(id, profile->functions.items[id].depth++);
        top[1].start.wall = now;
        top[1].is_resumed = false;
        tracer->top = top + 1;
        edge_prefetch(&profile->edges, top->vertex, top[1].vertex);
        return;
    }
    tracer_begin(tracer, frame);
}

static zend_always_inline void tracer_end_fast(struct tracer *tracer, struct profile *profile,
                                               const zend_execute_data *frame)
{
    int64_t now = clock_tsc();
    struct open_call *top = tracer->top;
    struct edge *edge =
        top->handle == frame ? edge_find(&profile->edges, top[-1].vertex, top->vertex) : NULL;
    if (UNEXPECTED(!edge)) {
        tracer_end(tracer, frame);
        return;
    }
    edge->calls += !top->is_resumed;
    edge->total.wall += now - top->start.wall;
    profile->functions.items[vertex_function(top->vertex)].depth--;
    tracer->top = top - 1;
}
