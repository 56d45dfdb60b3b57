/* The allocations in a copied heap, with the sizes that the memory manager gave them. */
#pragma once

#include "php/heap/copy.h"

struct block {
    uint64_t address, size;
    uint32_t *owner; /* NO_ID until the walk gives it one */
};

struct blocks {
    struct heap_copy *copy;

    /* Private. */
    struct run {
        uint64_t address, slot_size;
        uint32_t first_slot, slot_count;
    } * runs;         /* for each page of each region; a huge block uses its first */
    uint32_t *owners; /* by slot */
};

void blocks_init(struct blocks *blocks, struct heap_copy *copy);
void blocks_deinit(struct blocks *blocks);

/* The allocation that holds the address. Fails for free memory, and outside the heap. */
bool blocks_find(const struct blocks *blocks, uint64_t address, struct block *block);

/* Calls `visit` for each allocation of that size which has no owner. */
void blocks_each_unowned(const struct blocks *blocks, uint64_t size,
                         void (*visit)(void *context, uint64_t address), void *context);
