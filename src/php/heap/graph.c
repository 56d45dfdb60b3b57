#include "php/heap/graph.h"

void graph_deinit(struct graph *graph)
{
    vector_deinit(&graph->vertices);
    vector_deinit(&graph->arcs);
    vector_deinit(&graph->order);
    string_table_deinit(&graph->texts);
    free(graph->arrivals);
}

uint32_t graph_add_vertex(struct graph *graph, uint64_t address, uint8_t type)
{
    vector_push(&graph->vertices,
                (struct vertex){.address = address, .first_arc = NO_ID, .type = type});
    return (uint32_t)graph->vertices.count - 1;
}

void graph_add_arc(struct graph *graph, uint32_t from, uint32_t to, struct step step)
{
    struct vertex *holder = &graph->vertices.items[from];
    uint32_t arc = (uint32_t)graph->arcs.count;
    vector_push(&graph->arcs, (struct arc){to, NO_ID, step});
    if (holder->first_arc == NO_ID)
        holder->first_arc = arc;
    else
        graph->arcs.items[holder->last_arc].next = arc;
    holder->last_arc = arc;
    graph->vertices.items[to].holder_count++;
}

void graph_begin_paths(struct graph *graph)
{
    graph->arrivals = xreallocarray(NULL, graph->vertices.count, sizeof *graph->arrivals);
    memset(graph->arrivals, 0xff, graph->vertices.count * sizeof *graph->arrivals);
    graph->arrivals[0].from = 0;
    vector_push(&graph->order, 0);
}

void graph_attach(struct graph *graph, uint32_t from, uint32_t to, struct step step)
{
    graph->arrivals[to] = (struct arrival){from, (uint32_t)graph->arcs.count};
    graph_add_arc(graph, from, to, step);
    vector_push(&graph->order, to);
}

void graph_reach(struct graph *graph, size_t position, const bool *closed)
{
    for (; position < graph->order.count; position++) {
        uint32_t from = graph->order.items[position];
        graph_each_arc(arc, graph, from)
        {
            uint32_t to = graph->arcs.items[arc].to;
            if (closed && closed[to]) {
                graph->arcs.items[arc].to = NO_ID;
            } else if (!graph_has_reached(graph, to)) {
                graph->arrivals[to] = (struct arrival){from, arc};
                vector_push(&graph->order, to);
            }
        }
    }
}

struct holder {
    uint32_t number, next;
};

/* Lengauer and Tarjan's algorithm, with path compression, and with explicit stacks. Vertices go by
 * their numbers in a depth-first search. */
struct search {
    uint32_t *numbers; /* by vertex */
    struct numbered {
        uint32_t vertex, parent, semi, best, ancestor, dominator;
        uint32_t first_holder; /* in `holders`; the parent is left out */
        uint32_t bucket, next_in_bucket;
    } * at;
    uint32_t count;
    VECTOR(struct holder) holders;
    VECTOR(uint32_t) stack;
};

static void enter(struct search *search, const struct graph *graph, uint32_t vertex,
                  uint32_t parent)
{
    uint32_t number = search->numbers[vertex] = search->count++;
    search->at[number] =
        (struct numbered){vertex, parent, number, number, NO_ID, parent, NO_ID, NO_ID, NO_ID};
    vector_push(&search->stack, graph->vertices.items[vertex].first_arc);
}

static void number_vertices(struct search *search, const struct graph *graph)
{
    enter(search, graph, 0, 0);
    for (uint32_t current = 0; search->stack.count;) {
        uint32_t *next = vector_last(&search->stack);
        if (*next == NO_ID) {
            search->stack.count--;
            current = search->at[current].parent;
            continue;
        }
        const struct arc *arc = &graph->arcs.items[*next];
        *next = arc->next;
        if (arc->to == NO_ID)
            continue;
        if (search->numbers[arc->to] == NO_ID) {
            enter(search, graph, arc->to, current);
            current = search->count - 1;
            continue;
        }
        struct numbered *held = &search->at[search->numbers[arc->to]];
        vector_push(&search->holders, (struct holder){current, held->first_holder});
        held->first_holder = (uint32_t)search->holders.count - 1;
    }
}

/* Of a vertex and its ancestors in the forest so far, the one with the lowest semi-dominator. */
static uint32_t evaluate(struct search *search, uint32_t number)
{
    struct numbered *at = search->at;
    for (uint32_t n = number; at[n].ancestor != NO_ID && at[at[n].ancestor].ancestor != NO_ID;
         n = at[n].ancestor)
        vector_push(&search->stack, n);
    while (search->stack.count) {
        struct numbered *below = &at[search->stack.items[--search->stack.count]];
        const struct numbered *above = &at[below->ancestor];
        if (at[above->best].semi < at[below->best].semi)
            below->best = above->best;
        below->ancestor = above->ancestor;
    }
    return at[number].best;
}

static void find_semi_dominator(struct search *search, uint32_t number)
{
    struct numbered *at = search->at, *own = &at[number];
    own->semi = own->parent;
    for (uint32_t i = own->first_holder; i != NO_ID; i = search->holders.items[i].next) {
        uint32_t semi = at[evaluate(search, search->holders.items[i].number)].semi;
        own->semi = semi < own->semi ? semi : own->semi;
    }
    own->next_in_bucket = at[own->semi].bucket;
    at[own->semi].bucket = number;
    own->ancestor = own->parent;
    for (uint32_t n = at[own->parent].bucket; n != NO_ID; n = at[n].next_in_bucket) {
        uint32_t best = evaluate(search, n);
        at[n].dominator = at[best].semi < at[n].semi ? best : own->parent;
    }
    at[own->parent].bucket = NO_ID;
}

uint32_t *graph_find_dominators(const struct graph *graph)
{
    size_t count = graph->vertices.count;
    struct search search = {.numbers = xreallocarray(NULL, count, sizeof *search.numbers),
                            .at = xcalloc(count, sizeof *search.at)};
    memset(search.numbers, 0xff, count * sizeof *search.numbers);
    number_vertices(&search, graph);
    for (uint32_t number = search.count - 1; number > 0; number--)
        find_semi_dominator(&search, number);

    uint32_t *dominators = search.numbers;
    for (struct numbered *own = search.at; own < search.at + search.count; own++) {
        if (own->dominator != own->semi)
            own->dominator = search.at[own->dominator].dominator;
        dominators[own->vertex] = search.at[own->dominator].vertex;
    }
    free(search.at);
    vector_deinit(&search.holders);
    vector_deinit(&search.stack);
    return dominators;
}
