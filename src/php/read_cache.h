/* Serves many small reads of a target's memory with few system calls.
 *
 * Memory is fetched in blocks, which stay cached for one pass: the reading of one stack. A pass
 * begins by fetching the blocks that both of the last two passes used, so a pass that resembles
 * those needs a single call.
 *
 * Any address may be asked for. What can't be read gives zeroes and sets `failed`, so the caller
 * can make several reads and check once. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "process/memory.h"

struct read_cache {
    struct memory *memory;
    bool failed;
    bool fetched_late; /* a block had to be fetched after the pass's first call */

    /* Private. */
    uint64_t pass;
    VECTOR(struct cached_block) blocks;
    struct id_map block_ids;
    VECTOR(uint64_t) wanted; /* addresses of blocks */
    VECTOR(uint64_t) recurring;
    VECTOR(struct memory_span) spans;
    struct buffer bytes;
};

/* There is no init function: set `memory`, and leave the rest zero. */
void read_cache_deinit(struct read_cache *reads);

/* Forgets what was fetched, so that it is read anew. */
void read_cache_forget(struct read_cache *reads);

/* Starts a pass: forgets what was fetched, and fetches the blocks that the last two passes both
 * used. The same system call fills `spans` in order, with the blocks read just before the last
 * span. Returns whether all of `spans` were filled. */
bool read_cache_begin(struct read_cache *reads, const struct memory_span *spans, size_t count);

/* Asks for these bytes to be included in the next fetch. */
void read_cache_prefetch(struct read_cache *reads, uint64_t address, size_t size);

void read_bytes(struct read_cache *reads, uint64_t address, size_t size, void *bytes);

static inline uint8_t read_u8(struct read_cache *reads, uint64_t address)
{
    uint8_t value;
    read_bytes(reads, address, sizeof value, &value);
    return value;
}

static inline uint32_t read_u32(struct read_cache *reads, uint64_t address)
{
    uint32_t value;
    read_bytes(reads, address, sizeof value, &value);
    return value;
}

static inline uint64_t read_u64(struct read_cache *reads, uint64_t address)
{
    uint64_t value;
    read_bytes(reads, address, sizeof value, &value);
    return value;
}

/* Appends `size` bytes. */
void read_append(struct read_cache *reads, uint64_t address, size_t size, struct buffer *text);

/* Appends a string that ends in a NUL, or its first `limit` bytes. */
void read_c_string(struct read_cache *reads, uint64_t address, size_t limit, struct buffer *text);

/* For members of a struct that was copied whole. */
static inline uint64_t load_u64(const char *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint32_t load_u32(const char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
