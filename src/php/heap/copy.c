#include "php/heap/copy.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "php/layout_check.h"
#include "php/values/allocator.h"
#include "process/spare_memory.h"

enum {
    SPARE_ROOM = 16 << 20, /* for the tables, and for a heap that grows until it is copied */
    LARGEST_TABLE = 64 << 20,
    LAYOUT_TRIES = 8,
    MOST_OUTSIDE_PAGES = 1 << 17,
    HEADER_RUN = 0x40000001, /* a chunk's header is a large run of one page */
};

static bool region_has(const struct region *region, uint64_t address)
{
    return address - region->address < region->size;
}

static int compare_with_region(const void *address, const void *item)
{
    const struct region *region = item;
    uint64_t wanted = *(const uint64_t *)address;
    return region_has(region, wanted) ? 0 : COMPARE(wanted, region->address);
}

const struct region *heap_copy_find(struct heap_copy *copy, uint64_t address)
{
    if (copy->recent && region_has(copy->recent, address))
        return copy->recent;
    if (!copy->regions.count)
        return NULL;
    const struct region *found = bsearch(&address, copy->regions.items, copy->regions.count,
                                         sizeof *found, compare_with_region);
    if (found)
        copy->recent = found;
    return found;
}

static struct region find_outside(struct heap_copy *copy, uint64_t address)
{
    vector_each (table, &copy->tables)
        if (region_has(table, address))
            return *table;
    uint64_t start = address - address % PAGE_BYTES;
    uint32_t id = id_map_get(&copy->page_ids, start);
    if (id == NO_ID) {
        if (copy->pages.count == MOST_OUTSIDE_PAGES)
            return (struct region){0};
        char *page = xmalloc(PAGE_BYTES);
        if (!memory_read(copy->source, start, PAGE_BYTES, page)) {
            free(page);
            page = NULL;
        }
        id = id_map_intern(&copy->page_ids, start, (uint32_t)copy->pages.count);
        vector_push(&copy->pages, page);
    }
    return (struct region){.address = start, .size = PAGE_BYTES, .bytes = copy->pages.items[id]};
}

static size_t read_spans(struct memory *memory, const struct memory_span *spans, size_t count)
{
    struct heap_copy *copy = container_of(memory, struct heap_copy, memory);
    size_t total = 0;
    for (const struct memory_span *span = spans; span < spans + count; span++) {
        for (size_t done = 0; done < span->size;) {
            uint64_t address = span->address + done;
            const struct region *inside = heap_copy_find(copy, address);
            struct region region = inside ? *inside : find_outside(copy, address);
            if (!region.bytes)
                return total;
            size_t offset = address - region.address, left = region.size - offset;
            size_t size = span->size - done < left ? span->size - done : left;
            memcpy((char *)span->bytes + done, region.bytes + offset, size);
            done += size;
            total += size;
        }
    }
    return total;
}

void heap_copy_init(struct heap_copy *copy, struct memory *source, const struct php_layout *layout,
                    const struct heap_globals *globals)
{
    *copy = (struct heap_copy){
        .memory = {read_spans}, .source = source, .layout = layout, .globals = *globals};
}

static void release_room(struct heap_copy *copy)
{
    if (copy->room)
        munmap(copy->room, copy->room_size);
    copy->room = NULL;
}

void heap_copy_deinit(struct heap_copy *copy)
{
    release_room(copy);
    vector_each (page, &copy->pages)
        free(*page);
    vector_deinit(&copy->pages);
    vector_deinit(&copy->regions);
    vector_deinit(&copy->tables);
    id_map_deinit(&copy->page_ids);
}

static struct value_reader source_reader(const struct heap_copy *copy)
{
    return (struct value_reader){copy->source, copy->layout};
}

static bool is_in_request(const struct heap_copy *copy)
{
    struct value_reader reader = source_reader(copy);
    return peek_u8(&reader, copy->globals.executor + copy->layout->executor_active);
}

/* The page map follows the heap's own struct, whose size differs from build to build. */
static bool find_page_map(struct heap_copy *copy)
{
    struct value_reader reader = source_reader(copy);
    uint64_t chunk = copy->heap - copy->heap % CHUNK_BYTES;
    uint64_t last = chunk + PAGE_BYTES - sizeof(struct page_map);
    for (uint64_t map = copy->heap + copy->layout->heap_main_chunk; map <= last; map += WORD) {
        copy->page_map = (uint32_t)(map - chunk);
        if (peek_u32(&reader, map + offsetof(struct page_map, runs)) == HEADER_RUN &&
            peek_u8(&reader, map) & 1)
            return true;
    }
    return false;
}

/* The pages are faulted in now, which would otherwise take most of the stop. */
static struct error *make_room(struct heap_copy *copy, uint64_t mapped)
{
    uint64_t size = mapped + mapped / 8 + SPARE_ROOM + (copy->is_out_of_room ? LARGEST_TABLE : 0);
    uint64_t spare = spare_memory();
    if (copy->room && size <= copy->room_size)
        return NULL;
    release_room(copy);
    /* The walk needs about as much again. */
    void *room = mapped > spare || size > spare / 2
                     ? MAP_FAILED
                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return error_coded(ENOMEM,
                           "there is too little memory to copy and walk a heap of %" PRIu64
                           " MiB, which takes over twice that; save a core file with gcore, and "
                           "read it on another machine with --core",
                           mapped >> 20);
    madvise(room, size, MADV_HUGEPAGE);
    copy->room = room;
    copy->room_size = size;
    for (size_t offset = 0; offset < size; offset += PAGE_BYTES)
        copy->room[offset] = 0;
    return NULL;
}

/* It asks a few times, since the tables are gone for a moment whenever a request ends. A request
 * that has ended for good is noticed by the copy. */
static bool fits_layout(const struct heap_copy *copy)
{
    struct value_reader reader = source_reader(copy);
    for (int tries = 0; tries < LAYOUT_TRIES; tries++)
        if (layout_fits_roots(&reader, copy->globals.executor, copy->globals.compiler) ||
            !is_in_request(copy))
            return true;
    return false;
}

struct error *heap_copy_prepare(struct heap_copy *copy)
{
    if (!is_in_request(copy))
        return error_coded(EAGAIN, "PHP is idle, and frees its heap after each request; choose a "
                                   "worker that is in a request, as `xhstack dump` shows them");
    struct value_reader reader = source_reader(copy);
    if (!fits_layout(copy))
        return php_layout_lacks("reading the heap");
    copy->heap = allocator_find_heap(copy->source, copy->layout, copy->globals.executor);
    if (!copy->heap || copy->layout->chunk_size != CHUNK_BYTES ||
        !allocator_find_shift(copy->source, copy->layout, copy->heap, &copy->shift) ||
        !find_page_map(copy))
        return error_new("PHP's memory manager is switched off, or its heap is damaged; if PHP "
                         "runs with USE_ZEND_ALLOC=0, start it without");
    return make_room(copy, peek_u64(&reader, copy->heap + copy->layout->heap_mapped));
}

/* Its bytes are NULL if there is no room. */
static struct region reserve(struct heap_copy *copy, uint64_t address, uint64_t size)
{
    struct region region = {.address = address, .size = size};
    if (size > copy->room_size - copy->room_used) {
        copy->is_out_of_room = true;
        return region;
    }
    region.bytes = copy->room + copy->room_used;
    copy->room_used += size + -size % WORD;
    return region;
}

/* Free pages are left out, since reading them would make the target map them. */
static bool copy_chunk(struct heap_copy *copy, uint64_t address)
{
    struct region chunk = reserve(copy, address, CHUNK_BYTES);
    if (!chunk.bytes || !memory_read(copy->source, address, PAGE_BYTES, chunk.bytes))
        return false;
    const struct page_map *map = (const void *)(chunk.bytes + copy->page_map);
    for (size_t first = 1, end; first < CHUNK_PAGES; first = end + 1) {
        for (end = first; end < CHUNK_PAGES && page_is_used(map, end);)
            end++;
        size_t offset = first * PAGE_BYTES, size = (end - first) * PAGE_BYTES;
        if (size && !memory_read(copy->source, address + offset, size, chunk.bytes + offset))
            return false;
    }
    chunk.is_chunk = true;
    vector_push(&copy->regions, chunk);
    return true;
}

static bool is_new_region(struct id_map *seen, uint64_t address)
{
    uint32_t fresh = (uint32_t)seen->count;
    return address && address % CHUNK_BYTES == 0 && id_map_intern(seen, address, fresh) == fresh;
}

static void copy_regions(struct heap_copy *copy)
{
    const struct php_layout *layout = copy->layout;
    struct value_reader reader = source_reader(copy);
    struct id_map seen = {0};
    uint64_t chunk = copy->heap - copy->heap % CHUNK_BYTES;
    while (is_new_region(&seen, chunk) &&
           peek_u64(&reader, chunk + layout->chunk_heap) == copy->heap && copy_chunk(copy, chunk))
        chunk = peek_u64(&reader, chunk + layout->chunk_next);

    uint64_t mapped = peek_u64(&reader, copy->heap + layout->heap_mapped);
    struct {
        uint64_t address, size, next;
    } huge = {.next = peek_u64(&reader, copy->heap + layout->heap_huge_blocks + copy->shift)};
    while (huge.next && memory_read(copy->source, huge.next, sizeof huge, &huge) &&
           is_new_region(&seen, huge.address) && huge.size <= mapped &&
           huge.size % PAGE_BYTES == 0) {
        struct region block = reserve(copy, huge.address, huge.size);
        if (block.bytes && memory_read(copy->source, block.address, block.size, block.bytes))
            vector_push(&copy->regions, block);
    }
    id_map_deinit(&seen);
}

static void copy_outside(struct heap_copy *copy, uint64_t address, uint64_t size)
{
    if (size > LARGEST_TABLE)
        return;
    struct region table = reserve(copy, address, size);
    if (table.bytes && memory_read(copy->source, address, size, table.bytes))
        vector_push(&copy->tables, table);
}

static void copy_tables(struct heap_copy *copy)
{
    const struct php_layout *layout = copy->layout;
    struct value_reader reader = source_reader(copy);
    for (size_t i = 0; i < copy->globals.area_count; i++) {
        struct global_area area = copy->globals.areas[i];
        copy_outside(copy, area.start, area.end - area.start);
    }
    uint64_t map = peek_u64(&reader, copy->globals.compiler + layout->compiler_map);
    copy_outside(copy, map + -map % WORD,
                 peek_u64(&reader, copy->globals.compiler + layout->compiler_map_count) * WORD);
    const uint32_t members[] = {layout->executor_functions, layout->executor_classes,
                                layout->executor_constants};
    for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
        uint64_t address = peek_u64(&reader, copy->globals.executor + members[i]);
        struct ztable table;
        if (!ztable_read(&reader, address, &table))
            continue;
        copy_outside(copy, address, layout->table_size);
        copy_outside(copy, table.slots, (uint64_t)table.used * table.slot_size);
    }
}

static int compare_regions(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

bool heap_copy_take(struct heap_copy *copy)
{
    copy->regions.count = copy->tables.count = copy->room_used = 0;
    copy->is_out_of_room = false;
    if (!is_in_request(copy))
        return false;
    copy_tables(copy);
    copy_regions(copy);
    vector_sort(&copy->regions, compare_regions);
    return !copy->is_out_of_room && copy->regions.count;
}
