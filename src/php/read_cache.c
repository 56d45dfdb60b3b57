#include "php/read_cache.h"

enum {
    BLOCK_SIZE = 1024, /* divides a page, so a block is readable as a whole or not at all */
    PAGE = 4096,
    MOST_BYTES = 512 << 20, /* in one pass */
    MOST_REMEMBERED = 1 << 16,
};

#define UNREADABLE SIZE_MAX

struct cached_block {
    uint64_t wanted_in, fetched_in, used_in; /* the last pass in which each happened */
    size_t offset;                           /* in `bytes`, or UNREADABLE */
};

void read_cache_deinit(struct read_cache *reads)
{
    vector_deinit(&reads->blocks);
    id_map_deinit(&reads->block_ids);
    vector_deinit(&reads->wanted);
    vector_deinit(&reads->recurring);
    vector_deinit(&reads->spans);
    buffer_deinit(&reads->bytes);
}

static struct cached_block *block_at(struct read_cache *reads, uint64_t address)
{
    uint32_t id =
        id_map_intern(&reads->block_ids, address / BLOCK_SIZE, (uint32_t)reads->blocks.count);
    if (id == reads->blocks.count)
        vector_push(&reads->blocks, (struct cached_block){.offset = UNREADABLE});
    return &reads->blocks.items[id];
}

void read_cache_prefetch(struct read_cache *reads, uint64_t address, size_t size)
{
    uint64_t first = address - address % BLOCK_SIZE;
    for (uint64_t offset = 0; offset < address - first + size; offset += BLOCK_SIZE) {
        struct cached_block *block = block_at(reads, first + offset);
        if (block->wanted_in != reads->pass)
            vector_push(&reads->wanted, first + offset);
        block->wanted_in = reads->pass;
    }
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Adds spans for the wanted blocks, and gives each block its place in `bytes`. The kernel's cost
 * depends far more on the number of spans and pages than on the number of bytes, so blocks of one
 * page share a span, with the gaps between them. */
static void plan_spans(struct read_cache *reads)
{
    vector_sort(&reads->wanted, compare_addresses);
    size_t first = reads->spans.count, size = 0;
    uint64_t end = 0;
    vector_each (address, &reads->wanted) {
        if (size == 0 || (*address != end && *address / PAGE != (end - 1) / PAGE)) {
            vector_push(&reads->spans, (struct memory_span){.address = *address});
            end = *address;
        }
        size_t more = *address + BLOCK_SIZE - end;
        vector_last(&reads->spans)->size += more;
        size += more;
        end += more;
        struct cached_block *block = block_at(reads, *address);
        block->fetched_in = reads->pass;
        block->offset = reads->bytes.size + size - BLOCK_SIZE;
    }
    reads->wanted.count = 0;

    char *bytes = buffer_reserve(&reads->bytes, size + 1);
    reads->bytes.size += size;
    for (size_t i = first; i < reads->spans.count; i++) {
        reads->spans.items[i].bytes = bytes;
        bytes += reads->spans.items[i].size;
    }
}

/* Fills spans, starting at `*next`, until one can't be read. That one is shrunk to its unread
 * part. */
static void fill_spans(struct read_cache *reads, size_t *next)
{
    struct memory_span *spans = reads->spans.items;
    size_t size = reads->memory->read(reads->memory, spans + *next, reads->spans.count - *next);
    for (; *next < reads->spans.count && size >= spans[*next].size; ++*next)
        size -= spans[*next].size;
    if (*next < reads->spans.count) {
        struct memory_span *span = &spans[*next];
        *span = (struct memory_span){span->address + size, span->size - size,
                                     (char *)span->bytes + size};
    }
}

/* Gives up the block at the front of a span. Returns whether any of the span is left. */
static bool skip_block(struct read_cache *reads, struct memory_span *span)
{
    block_at(reads, span->address)->offset = UNREADABLE;
    size_t size = BLOCK_SIZE - span->address % BLOCK_SIZE;
    *span =
        (struct memory_span){span->address + size, span->size - size, (char *)span->bytes + size};
    return span->size > 0;
}

/* Fills all spans. Those from `first_block` up to `end_block` hold cached blocks, and may be
 * unreadable. Returns false if any other span is. */
static bool fetch(struct read_cache *reads, size_t first_block, size_t end_block)
{
    for (size_t next = 0; next < reads->spans.count;) {
        fill_spans(reads, &next);
        if (next == reads->spans.count)
            break;
        if (next < first_block || next >= end_block)
            return false;
        if (!skip_block(reads, &reads->spans.items[next]))
            next++;
    }
    return true;
}

void read_cache_forget(struct read_cache *reads)
{
    reads->pass++;
    reads->failed = reads->fetched_late = false;
    reads->bytes.size = reads->wanted.count = reads->spans.count = 0;
}

bool read_cache_begin(struct read_cache *reads, const struct memory_span *spans, size_t count)
{
    if (reads->blocks.count > MOST_REMEMBERED) {
        read_cache_deinit(reads);
        *reads = (struct read_cache){.memory = reads->memory};
    }
    read_cache_forget(reads);
    vector_each (address, &reads->recurring)
        read_cache_prefetch(reads, *address, 1);
    reads->recurring.count = 0;

    for (size_t i = 0; i + 1 < count; i++)
        vector_push(&reads->spans, spans[i]);
    plan_spans(reads);
    vector_push(&reads->spans, spans[count - 1]);
    if (fetch(reads, count - 1, reads->spans.count - 1))
        return true;
    read_cache_forget(reads); /* the blocks have their places, but not their bytes */
    return false;
}

/* The copy of the block that holds `address`, or NULL. */
static const char *use_block(struct read_cache *reads, uint64_t address)
{
    struct cached_block *block = block_at(reads, address);
    if (block->fetched_in != reads->pass) {
        if (reads->bytes.size > MOST_BYTES)
            return NULL;
        read_cache_prefetch(reads, address, 1);
        reads->spans.count = 0;
        plan_spans(reads);
        fetch(reads, 0, reads->spans.count);
        reads->fetched_late = true;
        block = block_at(reads, address);
    }
    if (block->offset == UNREADABLE)
        return NULL;
    if (block->used_in && block->used_in + 1 == reads->pass)
        vector_push(&reads->recurring, address);
    block->used_in = reads->pass;
    return reads->bytes.data + block->offset;
}

void read_bytes(struct read_cache *reads, uint64_t address, size_t size, void *bytes)
{
    if (address % BLOCK_SIZE + size > BLOCK_SIZE)
        read_cache_prefetch(reads, address, size);
    for (size_t done = 0; done < size;) {
        const char *block = use_block(reads, address + done);
        if (!block) {
            reads->failed = true;
            memset(bytes, 0, size);
            return;
        }
        size_t offset = (address + done) % BLOCK_SIZE, room = BLOCK_SIZE - offset;
        size_t part = size - done < room ? size - done : room;
        memcpy((char *)bytes + done, block + offset, part);
        done += part;
    }
}

void read_append(struct read_cache *reads, uint64_t address, size_t size, struct buffer *text)
{
    read_bytes(reads, address, size, buffer_reserve(text, size + 1));
    text->size += size;
}

/* A core file's constants come from the program's file, and may end in the middle of a block. */
static bool read_string_at_end(struct read_cache *reads, uint64_t address, size_t limit,
                               struct buffer *text)
{
    size_t most = limit < BLOCK_SIZE ? limit : BLOCK_SIZE;
    char *room = buffer_reserve(text, most);
    size_t size = memory_read_some(reads->memory, address, most, room);
    size_t length = strnlen(room, size);
    text->size += length;
    return length < size;
}

void read_c_string(struct read_cache *reads, uint64_t address, size_t limit, struct buffer *text)
{
    while (limit > 0) {
        const char *block = use_block(reads, address);
        if (!block) {
            reads->failed |= !read_string_at_end(reads, address, limit, text);
            return;
        }
        size_t offset = address % BLOCK_SIZE, room = BLOCK_SIZE - offset;
        size_t size = strnlen(block + offset, limit < room ? limit : room);
        buffer_append(text, (struct str){block + offset, size});
        if (size < room)
            return;
        address += size;
        limit -= size;
    }
}
