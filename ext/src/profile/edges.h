/* A hash table of edges: the totals for each pair of a caller and a callee, which are both given as
 * numbers. */
#pragma once

#include "base/compat.h"
#include "profile/metrics.h"

/* An edge fills one cache line. It never moves while its table lives. */
struct edge {
    uint64_t caller, callee;
    int64_t calls;
    /* The order in which edges are output: 1 for the first edge on which a call ended, 2 for the
     * next, and so on. It is 0 until a call on this edge has ended. */
    uint32_t rank;
    /* The number of its key in a memo, from 1, or 0. */
    uint32_t key;
    union {
        struct metrics total;
        /* In a profile of allocations. Unlike the totals, these leave out the callees. */
        struct {
            int64_t allocated, live;
        } bytes;
    };
};

struct edge_table {
    /* Linear probing. A search does not wrap around: there are spare buckets after the last one. */
    struct edge **buckets;
    /* A hash, shifted right by this, is the index of a bucket. */
    unsigned shift;
    size_t bucket_count, count, ranked;
    /* The `ranked` edges that have a rank, in order. */
    struct edge **by_rank;
    struct edge_block *blocks;
};

/* The table holds `expected` edges before it has to grow. */
void edge_table_init(struct edge_table *table, size_t expected);
void edge_table_deinit(struct edge_table *table);

/* The table must not have this pair yet. */
struct edge *edge_add(struct edge_table *table, uint64_t caller, uint64_t callee);

/* Takes away all figures and ranks. The edges stay. */
void edge_table_reset(struct edge_table *table);

/* All edges in the order of their ranks; every edge must have one. */
static inline const struct edge **edge_table_ranked(const struct edge_table *table)
{
    ZEND_ASSERT(table->ranked == table->count);
    return (const struct edge **)table->by_rank;
}

static zend_always_inline struct edge **edge_bucket(const struct edge_table *table, uint64_t caller,
                                                    uint64_t callee)
{
    /* Both halves of a vertex are small numbers. Rotating the caller by 16 bits keeps the four
     * halves from overlapping. */
    uint64_t key = (caller << 16 | caller >> 48) ^ callee;
    return &table->buckets[key * 0x9e3779b97f4a7c15 >> table->shift];
}

static zend_always_inline struct edge *edge_find(const struct edge_table *table, uint64_t caller,
                                                 uint64_t callee)
{
    for (struct edge **at = edge_bucket(table, caller, callee);; at++) {
        struct edge *edge = *at;
        if (!edge || EXPECTED(edge->caller == caller && edge->callee == callee))
            return edge;
    }
}

static zend_always_inline struct edge *edge_get(struct edge_table *table, uint64_t caller,
                                                uint64_t callee)
{
    struct edge *edge = edge_find(table, caller, callee);
    return EXPECTED(edge) ? edge : edge_add(table, caller, callee);
}

/* Gives the edge the next rank, unless it has one. */
static zend_always_inline void edge_assign_rank(struct edge_table *table, struct edge *edge)
{
    if (UNEXPECTED(!edge->rank)) {
        table->by_rank[table->ranked++] = edge;
        edge->rank = (uint32_t)table->ranked;
    }
}
