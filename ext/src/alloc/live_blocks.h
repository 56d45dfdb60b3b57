/* The sampled blocks that have not been freed, by their addresses. */
#pragma once

#include "profile/edges.h"

enum { LIVE_FILTER_SIZE = 1 << 16 };

struct live_blocks {
    /* How many of the blocks have each hash. Nearly every free ends at a zero here. */
    uint8_t *filter;
    HashTable by_address;
};

void live_blocks_init(struct live_blocks *blocks);
void live_blocks_deinit(struct live_blocks *blocks);

/* The block stands for `bytes`, which `path` allocated. */
void live_blocks_add(struct live_blocks *blocks, const void *block, struct edge *path,
                     int64_t bytes);
/* Does nothing for a block that is not among them. */
void live_blocks_remove(struct live_blocks *blocks, const void *block);
/* Adds each block's bytes to its path's `live`. */
void live_blocks_tally(struct live_blocks *blocks);

/* Neighbours in memory are neighbours in the filter, which so stays in the CPU's cache. */
static zend_always_inline uint8_t *live_blocks_counter(const struct live_blocks *blocks,
                                                       const void *block)
{
    uintptr_t address = (uintptr_t)block;
    return &blocks->filter[(address >> 4 ^ address >> 20) % LIVE_FILTER_SIZE];
}

static zend_always_inline bool live_blocks_may_have(const struct live_blocks *blocks,
                                                    const void *block)
{
    return *live_blocks_counter(blocks, block) != 0;
}
