/* Many small reads of a target's memory in few system calls.
 *
 * Memory is fetched in blocks, which last for one pass. A pass begins by fetching the blocks that
 * the last two both used, so one like those before it makes a single call. Any address may be asked
 * for: what can't be read gives zeroes and sets `failed`, for the caller to check after a run of
 * reads. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "process/memory.h"

struct read_cache {
    struct memory *memory;
    bool failed;
    bool fetched_late; /* since the pass began */

    /* Private. */
    uint64_t pass;
    VECTOR(struct cached_block) blocks;
    struct id_map block_ids;
    VECTOR(uint64_t) wanted; /* addresses of blocks */
    VECTOR(uint64_t) recurring;
    VECTOR(struct memory_span) spans;
    struct buffer bytes;
};

/* All zeroes but `memory` is ready for use. */
void read_cache_deinit(struct read_cache *reads);

/* Forgets what was fetched, so that it is read anew. */
void read_cache_forget(struct read_cache *reads);

/* Forgets, and fetches what is recurring. The same call fills `spans`, in order, the last after
 * everything else. Returns whether all of those were filled. */
bool read_cache_begin(struct read_cache *reads, const struct memory_span *spans, size_t count);

/* Has these bytes come along with the next fetch. */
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
