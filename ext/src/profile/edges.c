#include "profile/edges.h"

enum {
    FIRST_BUCKETS = 64,
    /* The least number of buckets for each edge. A second probe costs a mispredicted branch, which
     * is worse than the wasted memory. */
    BUCKETS_PER_EDGE = 4,
    EDGES_PER_BLOCK = 255,
    CACHE_LINE = 64,
};

struct edge_block {
    struct edge edges[EDGES_PER_BLOCK];
    struct edge_block *previous;
    void *allocation;
};

/* There are enough spare buckets for all edges, in case they all hash to the last bucket. */
static void make_buckets(struct edge_table *table, size_t count)
{
    table->bucket_count = count;
    table->shift = 64 - __builtin_ctzll(count);
    table->buckets = pecalloc(count + count / BUCKETS_PER_EDGE, sizeof *table->buckets, true);
}

void edge_table_init(struct edge_table *table, size_t expected)
{
    *table = (struct edge_table){0};
    size_t count = FIRST_BUCKETS;
    while (count / BUCKETS_PER_EDGE < expected)
        count *= 2;
    make_buckets(table, count);
}

void edge_table_deinit(struct edge_table *table)
{
    for (struct edge_block *block = table->blocks, *previous; block; block = previous) {
        previous = block->previous;
        pefree(block->allocation, true);
    }
    pefree(table->buckets, true);
}

static void for_each_edge(const struct edge_table *table, void (*visit)(struct edge *, void *),
                          void *context)
{
    size_t used = (table->count - 1) % EDGES_PER_BLOCK + 1;
    for (struct edge_block *block = table->blocks; block; block = block->previous) {
        for (size_t i = 0; i < used; i++)
            visit(&block->edges[i], context);
        used = EDGES_PER_BLOCK;
    }
}

static void put_in_bucket(struct edge *edge, void *context)
{
    struct edge_table *table = context;
    struct edge **at = edge_bucket(table, edge->caller, edge->callee);
    while (*at)
        at++;
    *at = edge;
}

static void double_buckets(struct edge_table *table)
{
    pefree(table->buckets, true);
    make_buckets(table, 2 * table->bucket_count);
    for_each_edge(table, put_in_bucket, table);
}

static void add_block(struct edge_table *table)
{
    void *allocation = pemalloc(sizeof(struct edge_block) + CACHE_LINE, true);
    struct edge_block *block = (void *)(((uintptr_t)allocation | (CACHE_LINE - 1)) + 1);
    block->previous = table->blocks;
    block->allocation = allocation;
    table->blocks = block;
}

struct edge *edge_add(struct edge_table *table, uint64_t caller, uint64_t callee)
{
    if (table->count == table->bucket_count / BUCKETS_PER_EDGE)
        double_buckets(table);
    if (table->count % EDGES_PER_BLOCK == 0)
        add_block(table);
    struct edge *edge = &table->blocks->edges[table->count++ % EDGES_PER_BLOCK];
    __builtin_prefetch(edge + 2, true);
    *edge = (struct edge){.caller = caller, .callee = callee};
    put_in_bucket(edge, table);
    return edge;
}

static void put_at_rank(struct edge *edge, void *context)
{
    const struct edge **ranked = context;
    ranked[edge->rank - 1] = edge;
}

const struct edge **edge_table_ranked(const struct edge_table *table)
{
    ZEND_ASSERT(table->ranked == table->count);
    const struct edge **ranked = safe_pemalloc(table->count + 1, sizeof *ranked, 0, true);
    for_each_edge(table, put_at_rank, ranked);
    return ranked;
}
