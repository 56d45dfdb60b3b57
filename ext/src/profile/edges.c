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
    table->by_rank =
        safe_perealloc(table->by_rank, count / BUCKETS_PER_EDGE, sizeof *table->by_rank, 0, true);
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
    pefree(table->by_rank, true);
}

static void put_in_bucket(struct edge_table *table, struct edge *edge)
{
    struct edge **at = edge_bucket(table, edge->caller, edge->callee);
    while (*at)
        at++;
    *at = edge;
}

static void double_buckets(struct edge_table *table)
{
    pefree(table->buckets, true);
    make_buckets(table, 2 * table->bucket_count);
    size_t used = (table->count - 1) % EDGES_PER_BLOCK + 1;
    for (struct edge_block *block = table->blocks; block; block = block->previous) {
        for (size_t i = 0; i < used; i++)
            put_in_bucket(table, &block->edges[i]);
        used = EDGES_PER_BLOCK;
    }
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
    put_in_bucket(table, edge);
    return edge;
}

void edge_table_reset(struct edge_table *table)
{
    for (size_t i = 0; i < table->ranked; i++) {
        struct edge *edge = table->by_rank[i];
        edge->calls = edge->rank = 0;
        edge->total = (struct metrics){0};
    }
    table->ranked = 0;
}
