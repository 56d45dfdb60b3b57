#include "alloc/live_blocks.h"

struct live_block {
    struct edge *path;
    int64_t bytes;
};

/* PHP's tables hash a number by its lowest bits, which addresses have in common. Different
 * addresses still get different keys. */
static zend_ulong key_of(const void *block)
{
    zend_ulong key = (zend_ulong)(uintptr_t)block * (zend_ulong)0x9e3779b97f4a7c15;
    return key ^ key >> 4 * sizeof key;
}

static void free_entry(zval *entry)
{
    pefree(Z_PTR_P(entry), true);
}

void live_blocks_init(struct live_blocks *blocks)
{
    blocks->filter = pecalloc(LIVE_FILTER_SIZE, sizeof *blocks->filter, true);
    zend_hash_init(&blocks->by_address, 0, NULL, free_entry, true);
}

void live_blocks_deinit(struct live_blocks *blocks)
{
    pefree(blocks->filter, true);
    zend_hash_destroy(&blocks->by_address);
}

/* A counter that has reached its limit stays there, as it no longer knows when it is back at 0. */
static void count(struct live_blocks *blocks, const void *block, int change)
{
    uint8_t *counter = live_blocks_counter(blocks, block);
    if (*counter < UINT8_MAX)
        *counter += change;
}

void live_blocks_add(struct live_blocks *blocks, const void *block, struct edge *path,
                     int64_t bytes)
{
    /* An earlier block at this address may have been freed unseen. */
    live_blocks_remove(blocks, block);
    struct live_block entry = {path, bytes};
    zend_hash_index_add_mem(&blocks->by_address, key_of(block), &entry, sizeof entry);
    count(blocks, block, 1);
}

void live_blocks_remove(struct live_blocks *blocks, const void *block)
{
    if (zend_hash_index_del(&blocks->by_address, key_of(block)) == SUCCESS)
        count(blocks, block, -1);
}

void live_blocks_tally(struct live_blocks *blocks)
{
    const struct live_block *block;
    ZEND_HASH_FOREACH_PTR (&blocks->by_address, block) {
        block->path->bytes.live += block->bytes;
    }
    ZEND_HASH_FOREACH_END();
}
