#include "profile/flow.h"

#include <assert.h>
#include <math.h>

enum {
    GRAINS = 5000,          /* a stream below this fraction of the total is a trickle */
    FURTHER_GRAINS = 500,   /* the same for the other metrics, which add to the first one's tree */
    MOST_NODES = 500000,    /* past either limit, only functions that have no node yet get one */
    MOST_STEPS = 200000000, /* outlets looked at */
};

/* A way for a stream to leave a function: into a callee, or with NO_ID, into the function itself.
 */
struct outlet {
    uint32_t function, callee;
    double size, room;
    double calls;
};

struct stream {
    uint32_t node, depth;
    double size;
};

struct basin {
    struct outlet *outlets; /* the largest first */
    size_t outlet_count;
    double inflow, outflow; /* they differ where a value below zero was left out */
    bool on_stack;
    uint32_t main_node; /* where its largest stream is; NO_ID until it has one */
    double main_size;
};

struct flow {
    struct profile *tree;
    VECTOR(struct outlet) outlets;
    struct basin *basins; /* by function, and one more that feeds the roots */
    uint32_t source;      /* the index of that one */
    double grain;
    size_t steps;
    VECTOR(struct stream) pending;
    function_chain stack;
    VECTOR(struct node_weights) weights;
};

static void add_outlet(struct flow *flow, uint32_t function, uint32_t callee, int64_t value,
                       int64_t calls)
{
    double size = fmax((double)value, 0);
    vector_push(&flow->outlets,
                (struct outlet){function, callee, size, size, fmax((double)calls, 0)});
}

static int compare_outlets(const void *left, const void *right)
{
    const struct outlet *a = left, *b = right;
    if (a->function != b->function)
        return COMPARE(a->function, b->function);
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->callee, b->callee);
}

static void list_outlets(struct flow *flow, const struct summary *summary, size_t metric)
{
    bool *called = xcalloc(flow->source, sizeof *called);
    for (size_t i = 0; i < summary->pairs.count; i++) {
        struct edge pair = summary->pairs.items[i];
        const int64_t *values = summary_pair_values(summary, i);
        if (pair.caller == pair.callee)
            continue;
        called[pair.callee] = true;
        add_outlet(flow, pair.caller == NO_ID ? flow->source : pair.caller, pair.callee,
                   values[metric], summary->calls_metric < 0 ? 0 : values[summary->calls_metric]);
    }
    vector_each (function, &summary->functions) {
        add_outlet(flow, *function, NO_ID, summary_self(summary, *function)[metric], 0);
        if (!called[*function])
            add_outlet(flow, flow->source, *function, summary_inclusive(summary, *function)[metric],
                       0);
    }
    free(called);

    vector_sort(&flow->outlets, compare_outlets);
    vector_each (outlet, &flow->outlets) {
        struct basin *basin = &flow->basins[outlet->function];
        if (basin->outlet_count++ == 0)
            basin->outlets = outlet;
        basin->outflow += outlet->size;
        if (outlet->callee != NO_ID)
            flow->basins[outlet->callee].inflow += outlet->size;
    }
}

static uint32_t add_node(struct flow *flow, uint32_t parent, uint32_t function, double size,
                         double calls)
{
    uint32_t node = profile_node(flow->tree, parent, function);
    if (node == flow->weights.count)
        vector_push(&flow->weights, (struct node_weights){0});
    /* A self value below zero takes no stream, and is shared by the streams that pass. */
    flow->weights.items[node].self += size * 1e-9;
    flow->weights.items[node].calls += calls;
    struct basin *basin = &flow->basins[function];
    if (basin->main_node == NO_ID || size > basin->main_size) {
        basin->main_node = node;
        basin->main_size = size;
    }
    return node;
}

static void pour(struct flow *flow, struct stream from, struct outlet *outlet, double size)
{
    outlet->room -= size;
    if (outlet->callee == NO_ID) {
        assert(flow->weights.items && from.node < flow->weights.count);
        flow->weights.items[from.node].self += size;
        return;
    }
    double calls = outlet->calls * size / outlet->size;
    uint32_t node = add_node(flow, from.node, outlet->callee, size, calls);
    vector_push(&flow->pending, (struct stream){node, from.depth + 1, size});
}

/* Values are whole numbers, so anything this small is left over from rounding. */
static const double dregs = 0.01;

static double open_room(const struct flow *flow, const struct outlet *outlet)
{
    bool closed = outlet->callee != NO_ID && flow->basins[outlet->callee].on_stack;
    return closed || outlet->room < dregs ? 0 : outlet->room;
}

static void divide(struct flow *flow, const struct basin *basin, struct stream stream)
{
    double room = 0, room_for_trickles = 0;
    for (size_t i = 0; i < basin->outlet_count; i++)
        room += open_room(flow, &basin->outlets[i]);
    flow->steps += basin->outlet_count;
    if (room == 0)
        return;

    double fill = fmin(stream.size / room, 1);
    for (size_t i = 0; i < basin->outlet_count; i++)
        if (open_room(flow, &basin->outlets[i]) * fill < flow->grain)
            room_for_trickles += open_room(flow, &basin->outlets[i]);
    double trickles = room_for_trickles * fill;
    for (size_t i = 0; i < basin->outlet_count; i++) {
        double open = open_room(flow, &basin->outlets[i]), size = open * fill;
        if (size < flow->grain) {
            size = fmin(open, trickles);
            trickles -= size;
        }
        if (size >= dregs)
            pour(flow, stream, &basin->outlets[i], size);
    }
}

static void follow_streams(struct flow *flow)
{
    divide(flow, &flow->basins[flow->source], (struct stream){NO_ID, 0, INFINITY});
    while (flow->pending.count && flow->tree->nodes.count < MOST_NODES &&
           flow->steps < MOST_STEPS) {
        struct stream stream = flow->pending.items[--flow->pending.count];
        while (flow->stack.count >= stream.depth)
            flow->basins[flow->stack.items[--flow->stack.count]].on_stack = false;
        uint32_t function = flow->tree->nodes.items[stream.node].function;
        vector_push(&flow->stack, function);
        struct basin *basin = &flow->basins[function];
        basin->on_stack = true;
        stream.size *= basin->outflow / basin->inflow;
        divide(flow, basin, stream);
    }
}

static void place_callees(struct flow *flow, const struct basin *basin)
{
    for (size_t i = 0; i < basin->outlet_count; i++) {
        const struct outlet *outlet = &basin->outlets[i];
        if (outlet->callee != NO_ID && flow->basins[outlet->callee].main_node == NO_ID)
            add_node(flow, basin->main_node, outlet->callee, 0, outlet->calls);
    }
}

/* A function that no stream reached goes under a caller. One in a cycle that nothing else calls
 * becomes a root. */
static void place_dry_functions(struct flow *flow, const struct summary *summary)
{
    place_callees(flow, &flow->basins[flow->source]);
    uint32_t node = 0;
    vector_each (function, &summary->functions) {
        for (; node < flow->tree->nodes.count; node++) {
            const struct basin *basin = &flow->basins[flow->tree->nodes.items[node].function];
            if (basin->main_node == node)
                place_callees(flow, basin);
        }
        if (flow->basins[*function].main_node == NO_ID)
            add_node(flow, NO_ID, *function, 0, 0);
    }
}

struct node_weights *flow_grow_tree(const struct summary *summary, size_t metric,
                                    struct profile *tree)
{
    struct flow flow = {
        .tree = tree,
        .basins = xcalloc(tree->functions.count + 1, sizeof *flow.basins),
        .source = (uint32_t)tree->functions.count,
        .grain = fabs((double)summary->totals[metric]) / (metric ? FURTHER_GRAINS : GRAINS),
    };
    for (size_t i = 0; i <= flow.source; i++)
        flow.basins[i].main_node = NO_ID;
    bool is_first = tree->nodes.count == 0;
    while (flow.weights.count < tree->nodes.count)
        vector_push(&flow.weights, (struct node_weights){0});
    list_outlets(&flow, summary, metric);
    follow_streams(&flow);
    if (is_first)
        place_dry_functions(&flow, summary);

    vector_deinit(&flow.stack);
    vector_deinit(&flow.pending);
    vector_deinit(&flow.outlets);
    free(flow.basins);
    return flow.weights.items;
}
