/* Counts and times every call.
 *
 * The tracer keeps a stack of the calls that began during the run. A call's edge is looked up only
 * when it ends: in a large application the table is seldom in the cache, and the fetch that the
 * call's start asks for then overlaps with the call itself. */
#pragma once

#include "profile/profile.h"
#include "trace/meter.h"

struct open_call {
    /* What identifies the call when it ends: its frame, or what is being compiled. */
    const void *handle;
    uint64_t vertex;
    struct metrics start;
    /* NULL without call paths, and past their limit. */
    struct edge *path;
    /* It goes on in a resumed Fiber, under the same caller, and has been counted. */
    bool is_resumed;
};

struct tracer {
    struct open_call *top, *last, *stack;
    struct profile *profile;
    struct meter meter;
    struct clock_stamp start;

    /* A running Fiber's calls lie on top of its resumer's. The first `floor` calls are not the
     * running Fiber's, and `floors` holds that number for each of the Fibers that it interrupted.
     */
    size_t floor;
    struct buffer floors;
    /* The calls of each suspended Fiber. */
    HashTable suspended;
};

/* Opens main(). */
void tracer_start(struct tracer *tracer, struct profile *profile);
/* Closes every call, and frees all but the profile. */
void tracer_stop(struct tracer *tracer);

void tracer_begin(struct tracer *tracer, zend_execute_data *frame);
void tracer_end(struct tracer *tracer, const zend_execute_data *frame);

/* The same, for work that has no frame. */
void tracer_open(struct tracer *tracer, const void *handle, uint32_t function);
void tracer_close(struct tracer *tracer, const void *handle);

void tracer_enter_fiber(struct tracer *tracer, const void *fiber);
void tracer_leave_fiber(struct tracer *tracer, const void *fiber, bool has_ended);

/* Whether the run needs nothing but counts and the TSC, so that the two functions below may stand
 * for tracer_begin() and tracer_end(). They call nothing unless they meet something new, and read
 * the TSC early: it waits for the loads before it, while those after it overlap with PHP's work. */
static inline bool tracer_is_plain(const struct tracer *tracer)
{
    return clock_uses_tsc && !tracer->profile->has_paths &&
           !(tracer->meter.flags & (FLAG_CPU | FLAG_MEMORY));
}

static zend_always_inline void tracer_begin_plain(struct tracer *tracer, struct profile *profile,
                                                  zend_execute_data *frame, bool is_builtin)
{
    int64_t now = clock_tsc();
    const struct slots *slots = &profile->functions.slots;
    const uintptr_t *slot =
        is_builtin ? slot_of_builtin(slots, frame) : slot_of_user_code(slots, frame);
    struct open_call *top = tracer->top;
    uint32_t id;
    if (EXPECTED(function_is_noted(&profile->functions, slot, &id) && id != FUNCTION_SKIPPED &&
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

static zend_always_inline void tracer_end_plain(struct tracer *tracer, struct profile *profile,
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
