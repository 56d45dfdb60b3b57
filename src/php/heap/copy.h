/* A copy of one thread's heap, and of the engine's tables that lead into it. */
#pragma once

#include "base/hash.h"
#include "php/heap/globals.h"
#include "php/values/reader.h"

enum {
    CHUNK_BYTES = 2 << 20,
    CHUNK_PAGES = CHUNK_BYTES / PAGE_BYTES,
    WORD = sizeof(uint64_t),
};

/* The end of a chunk's header. */
struct page_map {
    uint64_t used[CHUNK_PAGES / 64];
    uint32_t runs[CHUNK_PAGES];
};

static inline bool page_is_used(const struct page_map *map, size_t page)
{
    return map->used[page / 64] >> page % 64 & 1;
}

struct region {
    uint64_t address, size;
    char *bytes;
    bool is_chunk;
};

/* Call `heap_copy_init`. It must not move. */
struct heap_copy {
    /* Reads the copy. What that lacks is read from the source: classes and code outside the heap,
     * which don't change while they are in use. */
    struct memory memory;
    struct memory *source;
    const struct php_layout *layout;
    struct heap_globals globals;

    uint64_t heap;                 /* the zend_mm_heap */
    uint32_t shift;                /* as `allocator_find_shift` gives it */
    uint32_t page_map;             /* its offset in a chunk */
    VECTOR(struct region) regions; /* chunks and huge blocks, by address */

    /* Private. */
    VECTOR(struct region) tables; /* those outside the heap */
    char *room;
    size_t room_size, room_used;
    bool is_out_of_room;
    const struct region *recent;
    struct id_map page_ids;
    VECTOR(char *) pages; /* NULL for one that can't be read */
};

void heap_copy_init(struct heap_copy *copy, struct memory *source, const struct php_layout *layout,
                    const struct heap_globals *globals);
void heap_copy_deinit(struct heap_copy *copy);

/* As `php_heap_prepare` and `php_heap_copy`. */
struct error *heap_copy_prepare(struct heap_copy *copy) MUST_USE;
bool heap_copy_take(struct heap_copy *copy) MUST_USE;

/* The chunk or huge block that holds the address, or NULL. */
const struct region *heap_copy_find(struct heap_copy *copy, uint64_t address);
