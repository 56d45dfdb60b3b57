#include "profile/flow.h"

#include <assert.h>
#include <math.h>

enum {
    GRAINS = 5000,          /* a stream under 1 / GRAINS of the total isn't divided */
    FURTHER_GRAINS = 500,   /* the same for later metrics, which extend the first's tree */
    MOST_NODES = 500000,    /* past either limit, only functions that have no node yet get one */
    MOST_LAYERS = 8,        /* how far up an arc's owner is looked for */
    MOST_STEPS = 200000000, /* how many arcs may be examined */
};

/* An arc of the network, by which flow leaves a function. It leads to a callee, or, if `callee` is
 * NO_ID, into the function's own self value. */
struct arc {
    uint32_t function, callee;
    double size, capacity;
    double calls;
    struct arc *owner;   /* if not NULL, only flow that came by this arc may enter */
    double owned;        /* the size of the arcs that it owns at the vertex being settled */
    struct arc *next_in; /* the next arc to the same callee */
};

struct stream {
    uint32_t node, depth;
    double size;
    /* The arc by which it last entered a function with several callers, and its part of that. */
    const struct arc *origin;
    double share;
};

struct vertex {
    struct arc *arcs; /* the largest first */
    size_t arc_count;
    struct arc *first_in;
    double inflow, outflow; /* these differ only if a negative value was left out */
    bool on_stack;
    uint32_t main_node; /* the node with its largest stream; NO_ID until it has one */
    double main_size;
};

struct flow {
    struct profile *tree;
    VECTOR(struct arc) arcs;
    struct vertex *vertices; /* one for each function, and one that feeds the roots */
    uint32_t source;         /* the index of the vertex that feeds the roots */
    double grain;
    size_t steps;
    VECTOR(struct stream) pending;
    function_chain stack;
    VECTOR(struct node_weights) weights;
};

static void add_arc(struct flow *flow, uint32_t function, uint32_t callee, int64_t value,
                    int64_t calls)
{
    double size = fmax((double)value, 0);
    vector_push(&flow->arcs,
                (struct arc){function, callee, size, size, .calls = fmax((double)calls, 0)});
}

static int compare_arcs(const void *left, const void *right)
{
    const struct arc *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->callee, b->callee);
}

static void list_arcs(struct flow *flow, const struct summary *summary, size_t metric)
{
    bool *called = xcalloc(flow->source, sizeof *called);
    for (size_t i = 0; i < summary->pairs.count; i++) {
        struct edge pair = summary->pairs.items[i];
        const int64_t *values = summary_pair_values(summary, i);
        if (pair.caller == pair.callee)
            continue;
        called[pair.callee] = true;
        add_arc(flow, pair.caller == NO_ID ? flow->source : pair.caller, pair.callee,
                values[metric], summary->calls_metric < 0 ? 0 : values[summary->calls_metric]);
    }
    vector_each (function, &summary->functions) {
        add_arc(flow, *function, NO_ID, summary_self(summary, *function)[metric], 0);
        if (!called[*function])
            add_arc(flow, flow->source, *function, summary_inclusive(summary, *function)[metric],
                    0);
    }
    free(called);

    vector_sort(&flow->arcs, compare_arcs);
    vector_each (arc, &flow->arcs) {
        struct vertex *vertex = &flow->vertices[arc->function];
        if (vertex->arc_count++ == 0)
            vertex->arcs = arc;
        vertex->outflow += arc->size;
        if (arc->callee == NO_ID)
            continue;
        struct vertex *callee = &flow->vertices[arc->callee];
        callee->inflow += arc->size;
        arc->next_in = callee->first_in;
        callee->first_in = arc;
    }
}

/* The arcs into the nearest function at or above this one that has several callers, or NULL. */
static struct arc *find_origins(const struct flow *flow, const struct vertex *vertex)
{
    for (int layer = 0; layer < MOST_LAYERS && vertex->first_in; layer++) {
        if (vertex->first_in->next_in)
            return vertex->first_in;
        vertex = &flow->vertices[vertex->first_in->function];
    }
    return NULL;
}

/* The only origin with room for the arc that has as many calls. A single call can't be divided, so
 * for that it is enough to be the only one with room. */
static struct arc *find_owner(struct flow *flow, struct arc *origins, const struct arc *arc)
{
    struct arc *roomy = NULL, *equal = NULL;
    size_t roomy_count = 0, equal_count = 0;
    for (struct arc *origin = origins; origin; origin = origin->next_in, flow->steps++) {
        if (origin->size - origin->owned < arc->size)
            continue;
        roomy = origin;
        roomy_count++;
        if (origin->calls == arc->calls) {
            equal = origin;
            equal_count++;
        }
    }
    if (equal_count == 1)
        return equal;
    return arc->calls == 1 && roomy_count == 1 ? roomy : NULL;
}

static void settle_owners(struct flow *flow, const struct vertex *vertex)
{
    struct arc *origins = find_origins(flow, vertex);
    for (size_t i = 0; origins && i < vertex->arc_count && flow->steps < MOST_STEPS / 2; i++) {
        struct arc *arc = &vertex->arcs[i];
        if (arc->calls > 0 && arc->size > 0 && (arc->owner = find_owner(flow, origins, arc)))
            arc->owner->owned += arc->size;
    }
    for (size_t i = 0; i < vertex->arc_count; i++)
        if (vertex->arcs[i].owner)
            vertex->arcs[i].owner->owned = 0;
}

static uint32_t add_node(struct flow *flow, uint32_t parent, uint32_t function, double size,
                         double calls)
{
    uint32_t node = profile_node(flow->tree, parent, function);
    if (node == flow->weights.count)
        vector_push(&flow->weights, (struct node_weights){0});
    /* A negative self value gets no flow. This tiny weight lets it be shared among the function's
     * nodes all the same, in proportion to the flow that passes through them. */
    flow->weights.items[node].self += size * 1e-9;
    flow->weights.items[node].calls += calls;
    struct vertex *vertex = &flow->vertices[function];
    if (vertex->main_node == NO_ID || size > vertex->main_size) {
        vertex->main_node = node;
        vertex->main_size = size;
    }
    return node;
}

static void push_flow(struct flow *flow, struct stream from, struct arc *arc, double size)
{
    arc->capacity -= size;
    if (arc->callee == NO_ID) {
        assert(flow->weights.items && from.node < flow->weights.count);
        flow->weights.items[from.node].self += size;
        return;
    }
    double calls = arc->calls * size / arc->size;
    uint32_t node = add_node(flow, from.node, arc->callee, size, calls);
    struct stream next = {node, from.depth + 1, size, from.origin, from.share};
    if (flow->vertices[arc->callee].first_in->next_in) {
        next.origin = arc;
        next.share = size / arc->size;
    }
    vector_push(&flow->pending, next);
}

/* Values are whole numbers, so anything this small is left over from rounding. */
static const double rounding_error = 0.01;

static double open_capacity(const struct flow *flow, const struct arc *arc)
{
    bool closed = arc->callee != NO_ID && flow->vertices[arc->callee].on_stack;
    return closed || arc->capacity < rounding_error ? 0 : arc->capacity;
}

static double shared_capacity(const struct flow *flow, const struct arc *arc)
{
    return arc->owner ? 0 : open_capacity(flow, arc);
}

/* Returns how much of the stream is left. */
static double fill_owned_arcs(struct flow *flow, const struct vertex *vertex, struct stream stream)
{
    double left = stream.size;
    for (size_t i = 0; stream.origin && i < vertex->arc_count; i++) {
        struct arc *arc = &vertex->arcs[i];
        if (arc->owner != stream.origin)
            continue;
        double size =
            fmin(fmin(open_capacity(flow, arc), left), fmax(arc->size * stream.share, flow->grain));
        if (size >= rounding_error) {
            push_flow(flow, stream, arc, size);
            left -= size;
        }
    }
    return left;
}

static void divide(struct flow *flow, const struct vertex *vertex, struct stream stream)
{
    stream.size = fill_owned_arcs(flow, vertex, stream);
    double capacity = 0, small_capacity = 0;
    for (size_t i = 0; i < vertex->arc_count; i++)
        capacity += shared_capacity(flow, &vertex->arcs[i]);
    flow->steps += vertex->arc_count;
    if (capacity == 0)
        return;

    double fill = fmin(stream.size / capacity, 1);
    for (size_t i = 0; i < vertex->arc_count; i++)
        if (shared_capacity(flow, &vertex->arcs[i]) * fill < flow->grain)
            small_capacity += shared_capacity(flow, &vertex->arcs[i]);
    double small_flow = small_capacity * fill;
    for (size_t i = 0; i < vertex->arc_count; i++) {
        double open = shared_capacity(flow, &vertex->arcs[i]), size = open * fill;
        if (size < flow->grain) {
            size = fmin(open, small_flow);
            small_flow -= size;
        }
        if (size >= rounding_error)
            push_flow(flow, stream, &vertex->arcs[i], size);
    }
}

static void follow_streams(struct flow *flow)
{
    divide(flow, &flow->vertices[flow->source], (struct stream){NO_ID, .size = INFINITY});
    while (flow->pending.count && flow->tree->nodes.count < MOST_NODES &&
           flow->steps < MOST_STEPS) {
        struct stream stream = flow->pending.items[--flow->pending.count];
        while (flow->stack.count >= stream.depth)
            flow->vertices[flow->stack.items[--flow->stack.count]].on_stack = false;
        uint32_t function = flow->tree->nodes.items[stream.node].function;
        vector_push(&flow->stack, function);
        struct vertex *vertex = &flow->vertices[function];
        vertex->on_stack = true;
        stream.size *= vertex->outflow / vertex->inflow;
        divide(flow, vertex, stream);
    }
}

static void place_callees(struct flow *flow, const struct vertex *vertex)
{
    for (size_t i = 0; i < vertex->arc_count; i++) {
        const struct arc *arc = &vertex->arcs[i];
        if (arc->callee != NO_ID && flow->vertices[arc->callee].main_node == NO_ID)
            add_node(flow, vertex->main_node, arc->callee, 0, arc->calls);
    }
}

/* Gives a node to each function that no flow reached, under one of its callers. If it is in a cycle
 * that nothing else calls, it becomes a root. */
static void place_unreached_functions(struct flow *flow, const struct summary *summary)
{
    place_callees(flow, &flow->vertices[flow->source]);
    uint32_t node = 0;
    vector_each (function, &summary->functions) {
        for (; node < flow->tree->nodes.count; node++) {
            const struct vertex *vertex = &flow->vertices[flow->tree->nodes.items[node].function];
            if (vertex->main_node == node)
                place_callees(flow, vertex);
        }
        if (flow->vertices[*function].main_node == NO_ID)
            add_node(flow, NO_ID, *function, 0, 0);
    }
}

struct node_weights *flow_grow_tree(const struct summary *summary, size_t metric,
                                    struct profile *tree)
{
    struct flow flow = {
        .tree = tree,
        .vertices = xcalloc(tree->functions.count + 1, sizeof *flow.vertices),
        .source = (uint32_t)tree->functions.count,
        .grain = fabs((double)summary->totals[metric]) / (metric ? FURTHER_GRAINS : GRAINS),
    };
    for (size_t i = 0; i <= flow.source; i++)
        flow.vertices[i].main_node = NO_ID;
    bool is_first = tree->nodes.count == 0;
    while (flow.weights.count < tree->nodes.count)
        vector_push(&flow.weights, (struct node_weights){0});
    list_arcs(&flow, summary, metric);
    vector_each (function, &summary->functions)
        settle_owners(&flow, &flow.vertices[*function]);
    follow_streams(&flow);
    if (is_first)
        place_unreached_functions(&flow, summary);

    vector_deinit(&flow.stack);
    vector_deinit(&flow.pending);
    vector_deinit(&flow.arcs);
    free(flow.vertices);
    return flow.weights.items;
}
