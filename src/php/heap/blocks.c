#include "php/heap/blocks.h"

#define FREE_SLOT (NO_ID - 1)
#define SMALL_RUN 0x80000000U
#define LARGE_RUN 0x40000000U

enum { BIN_MASK = 0x1f, PAGE_COUNT_MASK = 0x3ff };

/* The sizes of small allocations, as in every PHP since 7.0. */
static const struct bin {
    uint16_t size, pages;
} bins[] = {{8, 1},    {16, 1},   {24, 1},   {32, 1},   {40, 1},   {48, 1},  {56, 1},  {64, 1},
            {80, 1},   {96, 1},   {112, 1},  {128, 1},  {160, 1},  {192, 1}, {224, 1}, {256, 1},
            {320, 5},  {384, 3},  {448, 1},  {512, 1},  {640, 5},  {768, 3}, {896, 2}, {1024, 2},
            {1280, 5}, {1536, 3}, {1792, 7}, {2048, 4}, {2560, 5}, {3072, 3}};

static void index_chunk(const struct region *chunk, const struct page_map *map, struct run *runs,
                        uint32_t *slot_count)
{
    for (size_t page = 1; page < CHUNK_PAGES;) {
        uint32_t entry = page_is_used(map, page) ? map->runs[page] : 0;
        uint32_t kind = entry & (SMALL_RUN | LARGE_RUN);
        size_t pages = kind == LARGE_RUN ? entry & PAGE_COUNT_MASK : 0, size = pages * PAGE_BYTES;
        if (kind == SMALL_RUN && (entry & BIN_MASK) < ARRAY_SIZE(bins)) {
            pages = bins[entry & BIN_MASK].pages;
            size = bins[entry & BIN_MASK].size;
        }
        if (!pages || page + pages > CHUNK_PAGES) {
            page++;
            continue;
        }
        struct run run = {chunk->address + page * PAGE_BYTES, size, *slot_count,
                          (uint32_t)(pages * PAGE_BYTES / size)};
        *slot_count += run.slot_count;
        while (pages--)
            runs[page++] = run;
    }
}

static void mark_free_slots(struct blocks *blocks)
{
    struct heap_copy *copy = blocks->copy;
    const struct value_reader reader = {&copy->memory, copy->layout};
    for (size_t bin = 0; bin < ARRAY_SIZE(bins); bin++) {
        uint64_t link = copy->heap + copy->layout->heap_free_slots + bin * WORD;
        struct block slot;
        while (blocks_find(blocks, link = peek_u64(&reader, link), &slot) && slot.address == link &&
               slot.size == bins[bin].size)
            *slot.owner = FREE_SLOT;
    }
}

void blocks_init(struct blocks *blocks, struct heap_copy *copy)
{
    *blocks = (struct blocks){.copy = copy};
    struct run *runs = blocks->runs = xcalloc(copy->regions.count * CHUNK_PAGES, sizeof *runs);
    uint32_t slot_count = 0;
    vector_each (region, &copy->regions) {
        if (region->is_chunk)
            index_chunk(region, (const void *)(region->bytes + copy->page_map), runs, &slot_count);
        else
            *runs = (struct run){region->address, region->size, slot_count++, 1};
        runs += CHUNK_PAGES;
    }
    blocks->owners = xreallocarray(NULL, slot_count + 1, sizeof *blocks->owners);
    memset(blocks->owners, 0xff, slot_count * sizeof *blocks->owners);
    mark_free_slots(blocks);
}

void blocks_deinit(struct blocks *blocks)
{
    free(blocks->runs);
    free(blocks->owners);
}

bool blocks_find(const struct blocks *blocks, uint64_t address, struct block *block)
{
    const struct region *region = heap_copy_find(blocks->copy, address);
    if (!region)
        return false;
    const struct run *run = &blocks->runs[(region - blocks->copy->regions.items) * CHUNK_PAGES];
    if (region->is_chunk)
        run += (address - region->address) / PAGE_BYTES;
    uint32_t slot =
        run->slot_count > 1 ? (uint32_t)(address - run->address) / (uint32_t)run->slot_size : 0;
    if (slot >= run->slot_count)
        return false;
    *block = (struct block){run->address + slot * run->slot_size, run->slot_size,
                            &blocks->owners[run->first_slot + slot]};
    return *block->owner != FREE_SLOT;
}

void blocks_each_unowned(const struct blocks *blocks, uint64_t size,
                         void (*visit)(void *context, uint64_t address), void *context)
{
    for (size_t page = 0; page < blocks->copy->regions.count * CHUNK_PAGES; page++) {
        const struct run *run = &blocks->runs[page];
        for (uint32_t slot = 0; run->slot_size == size && slot < run->slot_count; slot++)
            if (blocks->owners[run->first_slot + slot] == NO_ID)
                visit(context, run->address + slot * size);
    }
}
