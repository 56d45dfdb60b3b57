/* A way to read a target's memory, be it live, in a core file or in a copy. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct memory_span {
    uint64_t address;
    size_t size;
    void *bytes; /* where the copy goes */
};

struct memory {
    /* Fills the spans in order, up to the first byte that can't be read, and returns how many
     * bytes that was. For a live process, that is one system call. */
    size_t (*read)(struct memory *memory, const struct memory_span *spans, size_t count);
};

/* How many of the `size` bytes could be read. */
static inline size_t memory_read_some(struct memory *memory, uint64_t address, size_t size,
                                      void *bytes)
{
    return memory->read(memory, &(struct memory_span){address, size, bytes}, 1);
}

static inline bool memory_read(struct memory *memory, uint64_t address, size_t size, void *bytes)
{
    return memory_read_some(memory, address, size, bytes) == size;
}
