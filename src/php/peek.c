#include "php/peek.h"

enum {
    BLOCK_SIZE = 1024, /* divides a page, so a block is readable as a whole or not at all */
    PAGE = 4096,
    MOST_BYTES = 512 << 20, /* in one pass */
    MOST_REMEMBERED = 1 << 16,
};

#define UNREADABLE SIZE_MAX

struct peek_block {
    uint64_t wanted_in, fetched_in, used_in; /* passes */
    size_t offset;                           /* in `bytes`, or UNREADABLE */
};

void peeker_deinit(struct peeker *peeker)
{
    vector_deinit(&peeker->blocks);
    id_map_deinit(&peeker->block_ids);
    vector_deinit(&peeker->wanted);
    vector_deinit(&peeker->habitual);
    vector_deinit(&peeker->spans);
    buffer_deinit(&peeker->bytes);
}

static struct peek_block *block_at(struct peeker *peeker, uint64_t address)
{
    uint32_t id =
        id_map_intern(&peeker->block_ids, address / BLOCK_SIZE, (uint32_t)peeker->blocks.count);
    if (id == peeker->blocks.count)
        vector_push(&peeker->blocks, (struct peek_block){.offset = UNREADABLE});
    return &peeker->blocks.items[id];
}

void peek_soon(struct peeker *peeker, uint64_t address, size_t size)
{
    uint64_t first = address - address % BLOCK_SIZE;
    for (uint64_t offset = 0; offset < address - first + size; offset += BLOCK_SIZE) {
        struct peek_block *block = block_at(peeker, first + offset);
        if (block->wanted_in != peeker->pass)
            vector_push(&peeker->wanted, first + offset);
        block->wanted_in = peeker->pass;
    }
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Adds spans for the wanted blocks, and gives each block its place. The kernel charges by the span
 * and by the page far more than by the byte, so a span takes in the gaps within a page. */
static void plan_spans(struct peeker *peeker)
{
    vector_sort(&peeker->wanted, compare_addresses);
    size_t first = peeker->spans.count, size = 0;
    uint64_t end = 0;
    vector_each (address, &peeker->wanted) {
        if (size == 0 || (*address != end && *address / PAGE != (end - 1) / PAGE)) {
            vector_push(&peeker->spans, (struct memory_span){.address = *address});
            end = *address;
        }
        size_t more = *address + BLOCK_SIZE - end;
        vector_last(&peeker->spans)->size += more;
        size += more;
        end += more;
        struct peek_block *block = block_at(peeker, *address);
        block->fetched_in = peeker->pass;
        block->offset = peeker->bytes.size + size - BLOCK_SIZE;
    }
    peeker->wanted.count = 0;

    char *bytes = buffer_reserve(&peeker->bytes, size + 1);
    peeker->bytes.size += size;
    for (size_t i = first; i < peeker->spans.count; i++) {
        peeker->spans.items[i].bytes = bytes;
        bytes += peeker->spans.items[i].size;
    }
}

/* Fills spans from `*next` up to one that can't be read, which is left with what it lacks. */
static void fill_spans(struct peeker *peeker, size_t *next)
{
    struct memory_span *spans = peeker->spans.items;
    size_t size = peeker->memory->read(peeker->memory, spans + *next, peeker->spans.count - *next);
    for (; *next < peeker->spans.count && size >= spans[*next].size; ++*next)
        size -= spans[*next].size;
    if (*next < peeker->spans.count) {
        struct memory_span *span = &spans[*next];
        *span = (struct memory_span){span->address + size, span->size - size,
                                     (char *)span->bytes + size};
    }
}

/* Gives up the block at the front of a span. Returns whether any of the span is left. */
static bool skip_block(struct peeker *peeker, struct memory_span *span)
{
    block_at(peeker, span->address)->offset = UNREADABLE;
    size_t size = BLOCK_SIZE - span->address % BLOCK_SIZE;
    *span =
        (struct memory_span){span->address + size, span->size - size, (char *)span->bytes + size};
    return span->size > 0;
}

/* The spans from `first_block` to `end_block` hold blocks, and may fail; no other may. */
static bool fetch(struct peeker *peeker, size_t first_block, size_t end_block)
{
    for (size_t next = 0; next < peeker->spans.count;) {
        fill_spans(peeker, &next);
        if (next == peeker->spans.count)
            break;
        if (next < first_block || next >= end_block)
            return false;
        if (!skip_block(peeker, &peeker->spans.items[next]))
            next++;
    }
    return true;
}

void peek_forget(struct peeker *peeker)
{
    peeker->pass++;
    peeker->failed = peeker->fetched_late = false;
    peeker->bytes.size = peeker->wanted.count = peeker->spans.count = 0;
}

bool peek_begin(struct peeker *peeker, const struct memory_span *spans, size_t count)
{
    if (peeker->blocks.count > MOST_REMEMBERED) {
        peeker_deinit(peeker);
        *peeker = (struct peeker){.memory = peeker->memory};
    }
    peek_forget(peeker);
    vector_each (address, &peeker->habitual)
        peek_soon(peeker, *address, 1);
    peeker->habitual.count = 0;

    for (size_t i = 0; i + 1 < count; i++)
        vector_push(&peeker->spans, spans[i]);
    plan_spans(peeker);
    vector_push(&peeker->spans, spans[count - 1]);
    if (fetch(peeker, count - 1, peeker->spans.count - 1))
        return true;
    peek_forget(peeker); /* the blocks have their places, but not their bytes */
    return false;
}

/* The copy of the block that holds `address`, or NULL. */
static const char *use_block(struct peeker *peeker, uint64_t address)
{
    struct peek_block *block = block_at(peeker, address);
    if (block->fetched_in != peeker->pass) {
        if (peeker->bytes.size > MOST_BYTES)
            return NULL;
        peek_soon(peeker, address, 1);
        peeker->spans.count = 0;
        plan_spans(peeker);
        fetch(peeker, 0, peeker->spans.count);
        peeker->fetched_late = true;
        block = block_at(peeker, address);
    }
    if (block->offset == UNREADABLE)
        return NULL;
    if (block->used_in && block->used_in + 1 == peeker->pass)
        vector_push(&peeker->habitual, address);
    block->used_in = peeker->pass;
    return peeker->bytes.data + block->offset;
}

void peek(struct peeker *peeker, uint64_t address, size_t size, void *bytes)
{
    if (address % BLOCK_SIZE + size > BLOCK_SIZE)
        peek_soon(peeker, address, size);
    for (size_t done = 0; done < size;) {
        const char *block = use_block(peeker, address + done);
        if (!block) {
            peeker->failed = true;
            memset(bytes, 0, size);
            return;
        }
        size_t offset = (address + done) % BLOCK_SIZE, room = BLOCK_SIZE - offset;
        size_t part = size - done < room ? size - done : room;
        memcpy((char *)bytes + done, block + offset, part);
        done += part;
    }
}

void peek_append(struct peeker *peeker, uint64_t address, size_t size, struct buffer *text)
{
    peek(peeker, address, size, buffer_reserve(text, size + 1));
    text->size += size;
}

void peek_c_string(struct peeker *peeker, uint64_t address, size_t limit, struct buffer *text)
{
    while (limit > 0) {
        const char *block = use_block(peeker, address);
        if (!block) {
            peeker->failed = true;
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
