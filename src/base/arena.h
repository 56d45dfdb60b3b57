/* Many allocations that never move and are freed together. All zeroes is empty. */
#pragma once

#include "base/alloc.h"
#include "base/str.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t room;
};

void arena_deinit(struct arena *arena);

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* An aligned copy of `size` bytes. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size)
    __attribute__((returns_nonnull));

/* Both results are followed by a NUL. */
struct str arena_str(struct arena *arena, struct str text);
struct str arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
