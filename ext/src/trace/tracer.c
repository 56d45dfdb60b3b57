#include "trace/tracer.h"

enum {
    FIRST_STACK_SIZE = 64,
    /* About 200 MB. A call tree, unlike the edges, can grow for as long as the program runs. */
    MAX_PATHS = 2000000,
    /* So few edges stay in the CPU's cache by themselves. */
    MAX_CACHED_EDGES = 256,
};

struct suspended_fiber {
    size_t count;
    struct {
        const void *handle;
        uint32_t function;
    } calls[];
};

static size_t open_call_count(const struct tracer *tracer)
{
    return tracer->top - tracer->stack + 1;
}

static void grow_stack(struct tracer *tracer)
{
    size_t size = open_call_count(tracer);
    tracer->stack = safe_perealloc(tracer->stack, 2 * size, sizeof *tracer->stack, 0, true);
    memset(tracer->stack + size, 0, size * sizeof *tracer->stack);
    tracer->top = tracer->stack + size - 1;
    tracer->last = tracer->stack + 2 * size - 1;
}

static uint32_t *depth_of(const struct tracer *tracer, const struct open_call *call)
{
    return &tracer->profile->functions.depths[vertex_function(call->vertex)];
}

/* Once the tree is full, a call with a new path is counted under the name "(truncated)", and its
 * callees are counted as a part of it. */
static struct edge *extend_path(struct profile *profile, const struct edge *parent,
                                uint32_t function)
{
    struct edge *path = edge_find(&profile->paths, (uintptr_t)parent, function);
    if (path)
        return path;
    if (profile->paths.count < MAX_PATHS)
        return edge_add(&profile->paths, (uintptr_t)parent, function);
    uint32_t truncated = function_id_of_name(&profile->functions, "(truncated)", "");
    if (parent->callee == truncated || truncated == FUNCTION_SKIPPED)
        return NULL;
    return edge_get(&profile->paths, (uintptr_t)parent, truncated);
}

static zend_always_inline struct open_call *push(struct tracer *tracer, const void *handle,
                                                 uint32_t function)
{
    if (UNEXPECTED(tracer->top == tracer->last))
        grow_stack(tracer);
    struct profile *profile = tracer->profile;
    const struct open_call *caller = tracer->top++;
    uint32_t name_id = profile->functions.items[function].name_id;
    uint64_t callee = vertex_make(name_id, profile->functions.depths[name_id]++);
    struct open_call *call = tracer->top;
    call->handle = handle;
    call->vertex = callee;
    call->path = caller->path ? extend_path(profile, caller->path, function) : NULL;
    call->is_resumed = false;
    if (timeline_is_on(&profile->calls)) {
        call->heap = zend_memory_usage(false);
        call->is_kept = profile->functions.items[function].is_detailed;
        if (call->path)
            edge_assign_rank(&profile->paths, call->path);
    }
    return call;
}

static zend_always_inline void add_call(struct edge_table *table, struct edge *edge,
                                        const struct ended_call *call, bool is_metered)
{
    edge->calls += call->is_counted;
    if (is_metered)
        metrics_add(&edge->total, &call->used, 1);
    else
        edge->total.wall += call->used.wall;
    edge_assign_rank(table, edge);
}

/* Inline, because GCC drops calls of a function that only prefetches. */
static zend_always_inline void prefetch_edges(const struct edge_table *edges,
                                              const struct ended_call *calls, size_t count)
{
    struct edge **buckets[ENDED_CALLS_PER_BATCH];
    for (size_t i = 0; i < count; i++) {
        buckets[i] = edge_bucket(edges, calls[i].caller, calls[i].callee);
        __builtin_prefetch(buckets[i]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(*buckets[i], true);
}

void tracer_add_ended(struct tracer *tracer)
{
    struct edge_table *edges = &tracer->profile->edges;
    const struct ended_call *end = tracer->next_ended;
    bool is_metered = tracer_is_metered(tracer);
    if (edges->count > MAX_CACHED_EDGES)
        prefetch_edges(edges, tracer->ended, end - tracer->ended);
    for (const struct ended_call *call = tracer->ended; call < end; call++)
        add_call(edges, edge_get(edges, call->caller, call->callee), call, is_metered);
    tracer->next_ended = tracer->ended;
}

static bool has_edge(struct tracer *tracer, uint64_t caller, uint64_t callee)
{
    tracer_add_ended(tracer);
    const struct edge *edge = edge_find(&tracer->profile->edges, caller, callee);
    return edge && edge->rank;
}

/* A run with a timeline has only paths, and so no use for edges or depths of recursion. */
static void end_in_timeline(struct tracer *tracer, struct open_call *call, struct metrics now)
{
    if (!call->path)
        return;
    struct profile *profile = tracer->profile;
    struct ended_call ended = {
        .used = metrics_since(now, &call->start),
        .is_counted = !call->is_resumed,
    };
    add_call(&profile->paths, call->path, &ended, tracer_is_metered(tracer));
    if (!call->is_kept && ended.used.wall < profile->calls.threshold)
        return;
    timeline_add(&profile->calls, call->path, call->start.wall, now.wall, call->heap);
    if (call > tracer->stack)
        call[-1].is_kept = true;
}

/* Closes calls until `remaining` are left. */
static zend_always_inline void pop_to(struct tracer *tracer, size_t remaining)
{
    struct metrics now = meter_read(&tracer->meter);
    for (size_t i = open_call_count(tracer); i > remaining; i--) {
        struct open_call *call = &tracer->stack[i - 1];
        if (timeline_is_on(&tracer->profile->calls)) {
            end_in_timeline(tracer, call, now);
            continue;
        }
        --*depth_of(tracer, call);
        uint64_t caller = i > 1 ? call[-1].vertex : 0;
        struct ended_call ended = {
            .caller = caller,
            .callee = call->vertex,
            .used = metrics_since(now, &call->start),
            /* A resumed call counts again if its edge would else have time but no call. */
            .is_counted = !call->is_resumed || !has_edge(tracer, caller, call->vertex),
        };
        if (call->path)
            add_call(&tracer->profile->paths, call->path, &ended, true);
        *tracer->next_ended = ended;
        tracer_commit_ended(tracer);
    }
    tracer->top = tracer->stack + MAX(remaining, 1) - 1;
}

static void free_suspended(zval *entry)
{
    pefree(Z_PTR_P(entry), true);
}

void tracer_start(struct tracer *tracer, struct profile *profile)
{
    *tracer = (struct tracer){.profile = profile, .fiber_base = 1, .next_ended = tracer->ended};
    tracer->stack = pecalloc(FIRST_STACK_SIZE, sizeof *tracer->stack, true);
    tracer->top = tracer->stack;
    tracer->last = tracer->stack + FIRST_STACK_SIZE - 1;
    zend_hash_init(&tracer->suspended, 0, NULL, free_suspended, true);
    *tracer->top = (struct open_call){
        .vertex = vertex_make(FUNCTION_ROOT, 0),
        .path = profile->has_paths ? edge_add(&profile->paths, 0, FUNCTION_ROOT) : NULL,
        .is_kept = true,
    };
    if (timeline_is_on(&profile->calls)) {
        edge_assign_rank(&profile->paths, tracer->top->path);
        tracer->top->heap = zend_memory_usage(false);
    }
    meter_init(&tracer->meter, profile->flags);
    tracer->start = tracer->meter.origin;
    tracer->top->start = meter_read(&tracer->meter);
    profile->start_ticks = tracer->top->start.wall;
}

void tracer_stop(struct tracer *tracer)
{
    pop_to(tracer, 0);
    tracer_add_ended(tracer);
    struct clock_stamp end = clock_stamp();
    tracer->profile->duration_ns = end.ns - tracer->start.ns;
    tracer->profile->ticks_per_ns = clock_ticks_per_ns(tracer->start, end);
    pefree(tracer->stack, true);
    buffer_deinit(&tracer->outer_bases);
    zend_hash_destroy(&tracer->suspended);
}

void tracer_open(struct tracer *tracer, const void *handle, uint32_t function)
{
    if (function == FUNCTION_SKIPPED)
        return;
    struct metrics now = meter_read(&tracer->meter);
    push(tracer, handle, function)->start = now;
}

/* If the call isn't on the stack, it began before the run. If it is there but not on top, a fatal
 * error has cut its callees short, and they are closed with it. */
void tracer_close(struct tracer *tracer, const void *handle)
{
    for (size_t i = open_call_count(tracer); i > tracer->fiber_base; i--) {
        if (tracer->stack[i - 1].handle == handle) {
            pop_to(tracer, i - 1);
            return;
        }
    }
}

void tracer_begin(struct tracer *tracer, zend_execute_data *frame)
{
    struct function_table *functions = &tracer->profile->functions;
    uint32_t id;
    if (!function_id_is_cached(functions, slot_of(&functions->slots, frame), &id))
        id = function_resolve_call(functions, frame);
    tracer_open(tracer, frame, id);
}

static bool is_skipped(const struct function_table *functions, const zend_execute_data *frame)
{
    uint32_t id;
    return function_id_is_cached(functions, slot_of(&functions->slots, frame), &id) &&
           id == FUNCTION_SKIPPED;
}

void tracer_end(struct tracer *tracer, const zend_execute_data *frame)
{
    if (tracer->top->handle == frame || !is_skipped(&tracer->profile->functions, frame))
        tracer_close(tracer, frame);
}

/* Each Fiber has its own recursion depths. So the calls that it interrupts are taken out of the
 * depths when it is entered (-1), and put back when it is left (+1). */
static void adjust_depths(const struct tracer *tracer, int change)
{
    for (size_t i = tracer->fiber_base; i < open_call_count(tracer); i++)
        *depth_of(tracer, &tracer->stack[i]) += change;
}

void tracer_enter_fiber(struct tracer *tracer, const void *fiber)
{
    adjust_depths(tracer, -1);
    buffer_append(&tracer->outer_bases, &tracer->fiber_base, sizeof tracer->fiber_base);
    tracer->fiber_base = open_call_count(tracer);

    const struct suspended_fiber *suspended =
        zend_hash_index_find_ptr(&tracer->suspended, (uintptr_t)fiber);
    if (!suspended)
        return;
    struct metrics now = meter_read(&tracer->meter);
    for (size_t i = 0; i < suspended->count; i++) {
        struct open_call *call =
            push(tracer, suspended->calls[i].handle, suspended->calls[i].function);
        call->start = now;
        /* The outermost call has a new caller, so it counts again. The others don't. */
        call->is_resumed = i > 0;
    }
    zend_hash_index_del(&tracer->suspended, (uintptr_t)fiber);
}

static void save_suspended_calls(struct tracer *tracer, const void *fiber)
{
    size_t count = open_call_count(tracer) - tracer->fiber_base;
    struct suspended_fiber *suspended =
        safe_pemalloc(count, sizeof suspended->calls[0], sizeof *suspended, true);
    suspended->count = count;
    const struct function *functions = tracer->profile->functions.items;
    for (size_t i = 0; i < count; i++) {
        const struct open_call *call = &tracer->stack[tracer->fiber_base + i];
        uint32_t name_id = functions[vertex_function(call->vertex)].name_id;
        bool has_path = call->path && functions[call->path->callee].name_id == name_id;
        suspended->calls[i].handle = call->handle;
        suspended->calls[i].function = has_path ? (uint32_t)call->path->callee : name_id;
    }
    zend_hash_index_update_ptr(&tracer->suspended, (uintptr_t)fiber, suspended);
}

void tracer_leave_fiber(struct tracer *tracer, const void *fiber, bool has_ended)
{
    if (!has_ended)
        save_suspended_calls(tracer, fiber);
    pop_to(tracer, tracer->fiber_base);

    /* If there is no outer base to go back to, the run began inside this Fiber. */
    if (tracer->outer_bases.length > 0) {
        tracer->outer_bases.length -= sizeof tracer->fiber_base;
        memcpy(&tracer->fiber_base, tracer->outer_bases.bytes + tracer->outer_bases.length,
               sizeof tracer->fiber_base);
        adjust_depths(tracer, 1);
    }
}
