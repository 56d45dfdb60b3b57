/* Totals for pairs of a caller and a callee, both given as numbers. */
#pragma once

#include "base/compat.h"
#include "profile/metrics.h"

/* One cache line. It stays at its address for as long as its table lives. */
struct edge {
    uint64_t caller, callee;
    int64_t calls;
    /* 1 for the table's first edge to finish a call, and so on; 0 until then. */
    size_t rank;
    struct metrics total;
};

struct edge_table {
    /* A search goes on past the last bucket rather than around: there are spare ones for that. */
    struct edge **buckets;
    /* Leaves those top bits of a hash that number a bucket. */
    unsigned shift;
    size_t bucket_count, count, ranked;
    struct edge_block *blocks;
};

void edge_table_init(struct edge_table *table);
void edge_table_deinit(struct edge_table *table);

/* The pair must be new. */
struct edge *edge_add(struct edge_table *table, uint64_t caller, uint64_t callee);

/* All edges by rank, once each has one. Free the array with pefree(). */
const struct edge **edge_table_ranked(const struct edge_table *table);

static zend_always_inline struct edge **edge_bucket(const struct edge_table *table, uint64_t caller,
                                                    uint64_t callee)
{
    /* The halves of a vertex are small numbers, which the rotation keeps from overlapping. */
    uint64_t key = (caller << 16 | caller >> 48) ^ callee;
    return &table->buckets[key * 0x9e3779b97f4a7c15 >> table->shift];
}

static zend_always_inline void edge_prefetch(const struct edge_table *table, uint64_t caller,
                                             uint64_t callee)
{
    __builtin_prefetch(edge_bucket(table, caller, callee));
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

static zend_always_inline void edge_rank(struct edge_table *table, struct edge *edge)
{
    if (UNEXPECTED(!edge->rank))
        edge->rank = ++table->ranked;
}
