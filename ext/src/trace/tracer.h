/* Counts and times every call.
 *
 * The tracer keeps a stack of the calls that began during the run. Calls that have ended are added
 * to their edges in batches. In a large application an edge is seldom in the CPU's cache, and this
 * way the waits for memory overlap. */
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
    /* The timeline keeps it however short it is: it is a query or a URL, or a callee was kept. */
    bool is_kept;
    /* For the timeline: the bytes in use as it began. */
    size_t heap;
};

struct ended_call {
    uint64_t caller, callee;
    /* Only `wall` is set, unless the run has flags for more. */
    struct metrics used;
    bool is_counted;
};

/* A batch is added in well under a microsecond, so it distorts no call's time. */
enum { ENDED_CALLS_PER_BATCH = 32 };

struct tracer {
    /* The innermost open call, the last one that there is room for, and the array's start. */
    struct open_call *top, *last, *stack;
    /* Where in `ended` the next call goes. There is always room for one. */
    struct ended_call *next_ended;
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
    struct ended_call ended[ENDED_CALLS_PER_BATCH];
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

/* Adds the calls that have ended to the profile. Only for the functions below. */
void tracer_add_ended(struct tracer *tracer);

/* Whether the run reads the TSC and keeps no call paths. If so, the two functions below may replace
 * tracer_begin() and tracer_end(), which they call only for something new or unusual. */
static inline bool tracer_has_fast_path(const struct tracer *tracer)
{
    return clock_uses_tsc && !tracer->profile->has_paths;
}

/* Whether the run needs more than wall time. The functions below take that as a constant. */
static inline bool tracer_is_metered(const struct tracer *tracer)
{
    return tracer->meter.flags & (FLAG_CPU | FLAG_MEMORY);
}

/* Finds the id of a call that is beginning. False if nothing is left to do: the function is left
 * out, or the call was new or unusual, and has gone to tracer_begin(). */
static zend_always_inline bool tracer_admit(struct tracer *tracer, const struct profile *profile,
                                            zend_execute_data *frame, bool is_builtin, uint32_t *id)
{
    const struct slots *slots = &profile->functions.slots;
    const uintptr_t *slot =
        is_builtin ? slot_of_builtin(slots, frame) : slot_of_user_code(slots, frame);
    if (UNEXPECTED(!function_id_is_cached(&profile->functions, slot, id) ||
                   tracer->top == tracer->last)) {
        tracer_begin(tracer, frame);
        return false;
    }
    return EXPECTED(*id != FUNCTION_SKIPPED);
}

/* Reads the TSC first: reading it waits for the loads before it, while the loads after it overlap
 * with PHP's own work. */
static zend_always_inline void tracer_begin_fast(struct tracer *tracer, struct profile *profile,
                                                 zend_execute_data *frame, bool is_builtin,
                                                 bool is_metered)
{
    int64_t now = clock_tsc();
    uint32_t id;
    if (!tracer_admit(tracer, profile, frame, is_builtin, &id))
        return;
    struct open_call *call = tracer->top + 1;
    call->handle = frame;
    call->vertex = vertex_make(id, profile->functions.depths[id]++);
    call->is_resumed = false;
    tracer->top = call;
    if (is_metered)
        call->start = meter_read_at(&tracer->meter, now);
    else
        call->start.wall = now;
}

static zend_always_inline void tracer_commit_ended(struct tracer *tracer)
{
    if (UNEXPECTED(++tracer->next_ended == tracer->ended + ENDED_CALLS_PER_BATCH))
        tracer_add_ended(tracer);
}

static zend_always_inline void tracer_end_fast(struct tracer *tracer, struct profile *profile,
                                               const zend_execute_data *frame, bool is_metered)
{
    int64_t now = clock_tsc();
    struct open_call *call = tracer->top;
    if (UNEXPECTED(call->handle != frame || call->is_resumed)) {
        tracer_end(tracer, frame);
        return;
    }
    struct ended_call *ended = tracer->next_ended;
    if (is_metered)
        ended->used = metrics_since(meter_read_at(&tracer->meter, now), &call->start);
    else
        ended->used.wall = now - call->start.wall;
    ended->caller = call[-1].vertex;
    ended->callee = call->vertex;
    ended->is_counted = true;
    profile->functions.depths[vertex_function(call->vertex)]--;
    tracer->top = call - 1;
    tracer_commit_ended(tracer);
}

/* Whether the run has a timeline, reads the TSC and needs only wall time. If so, the two functions
 * below may replace tracer_begin() and tracer_end(). */
static inline bool tracer_has_fast_timeline(const struct tracer *tracer)
{
    return clock_uses_tsc && timeline_is_on(&tracer->profile->calls) && !tracer_is_metered(tracer);
}

static zend_always_inline void tracer_begin_timed(struct tracer *tracer, struct profile *profile,
                                                  zend_execute_data *frame, bool is_builtin)
{
    int64_t now = clock_tsc();
    uint32_t id;
    if (!tracer_admit(tracer, profile, frame, is_builtin, &id))
        return;
    struct open_call *call = tracer->top + 1;
    /* In a loop or a recursion, the last call at this depth had the same path. */
    struct edge *path = call->path;
    if (!path || path->callee != id || path_parent(path) != call[-1].path)
        path = edge_find(&profile->paths, (uintptr_t)call[-1].path, id);
    if (UNEXPECTED(!path)) {
        tracer_open(tracer, frame, id);
        return;
    }
    call->handle = frame;
    call->vertex = vertex_make(id, 0);
    call->start.wall = now;
    call->path = path;
    call->heap = zend_memory_usage(false);
    call->is_resumed = call->is_kept = false;
    tracer->top = call;
}

static zend_always_inline void tracer_end_timed(struct tracer *tracer,
                                                const zend_execute_data *frame)
{
    int64_t now = clock_tsc();
    struct open_call *call = tracer->top;
    int64_t wall = now - call->start.wall;
    if (UNEXPECTED(call->handle != frame || call->is_resumed || call->is_kept || !call->path ||
                   wall >= tracer->profile->calls.threshold)) {
        tracer_end(tracer, frame);
        return;
    }
    call->path->calls++;
    call->path->total.wall += wall;
    tracer->top = call - 1;
}
