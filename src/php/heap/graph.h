/* What holds what: the values in a heap and the roots that lead to them. */
#pragma once

#include "base/hash.h"

/* How a holder reaches a value: one step of a path. */
struct step {
    enum step_kind {
        STEP_NONE,     /* it adds nothing to the path, as from a reference to its value */
        STEP_TEXT,     /* `detail` is one of the graph's texts */
        STEP_INDEX,    /* `detail` is an array's integer key */
        STEP_KEY,      /* `detail` is the zend_string of an array's key */
        STEP_PROPERTY, /* `detail` is the zend_string of a dynamic property's name */
    } kind;
    uint64_t detail;
};

struct vertex {
    uint64_t address; /* 0 for a root */
    uint64_t bytes;   /* of the allocations that it owns */
    uint32_t first_arc, last_arc;
    uint32_t holder_count; /* the arcs that lead here */
    uint32_t class;        /* an object's: its name among the graph's texts */
    uint8_t type;          /* an `enum zval_type`; ZVAL_UNDEFINED for a root */
};

struct arc {
    uint32_t to; /* NO_ID if it has been dropped */
    uint32_t next;
    struct step step;
};

/* Vertex 0 is the root of all. */
struct graph {
    VECTOR(struct vertex) vertices;
    VECTOR(struct arc) arcs;
    struct string_table texts;

    /* The path by which each vertex is known, as `graph_reach` finds it. */
    struct arrival {
        uint32_t from, arc;
    } * arrivals;           /* by vertex; `from` is NO_ID until it is reached */
    VECTOR(uint32_t) order; /* the reached vertices, each after the one it is reached from */
};

#define graph_each_arc(arc, graph, vertex)                                         \
    for (uint32_t arc = (graph)->vertices.items[vertex].first_arc; (arc) != NO_ID; \
         (arc) = (graph)->arcs.items[arc].next)

void graph_deinit(struct graph *graph);

uint32_t graph_add_vertex(struct graph *graph, uint64_t address, uint8_t type);
void graph_add_arc(struct graph *graph, uint32_t from, uint32_t to, struct step step);

/* Call it once all vertices are there, before the two functions below. */
void graph_begin_paths(struct graph *graph);

static inline bool graph_has_reached(const struct graph *graph, uint32_t vertex)
{
    return graph->arrivals[vertex].from != NO_ID;
}

/* Adds an arc from a vertex that has been reached to one that hasn't. */
void graph_attach(struct graph *graph, uint32_t from, uint32_t to, struct step step);

/* Finds the shortest paths onwards from the vertices in `order`, from that position on. Arcs to
 * the vertices marked in `closed`, which may be NULL, are dropped. */
void graph_reach(struct graph *graph, size_t position, const bool *closed);

/* For each vertex, the nearest one that all paths from the root lead through. Release the result
 * with free(). */
uint32_t *graph_find_dominators(const struct graph *graph);
