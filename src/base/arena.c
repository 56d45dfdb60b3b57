#include "base/arena.h"

#include <stdalign.h>

enum { FIRST_BLOCK_SIZE = 1 << 10, LARGEST_BLOCK_SIZE = 64 << 10 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    alignas(max_align_t) char bytes[];
};

void arena_deinit(struct arena *arena)
{
    for (struct arena_block *block = arena->blocks, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}

static void add_block(struct arena *arena, size_t needed)
{
    size_t size = arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK_SIZE;
    if (size > LARGEST_BLOCK_SIZE)
        size = LARGEST_BLOCK_SIZE;
    if (size < needed)
        size = needed;
    struct arena_block *block = xmalloc(sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    *arena = (struct arena){.blocks = block, .next = block->bytes, .room = size};
}

static void *take(struct arena *arena, size_t size, size_t alignment)
{
    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    if (!arena->blocks || size + padding > arena->room) {
        add_block(arena, size);
        padding = 0;
    }
    char *bytes = arena->next + padding;
    arena->next = bytes + size;
    arena->room -= padding + size;
    return bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(take(arena, size, alignof(max_align_t)), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = take(arena, size, alignof(max_align_t));
    return size ? memcpy(copy, bytes, size) : copy;
}

struct str arena_str(struct arena *arena, struct str text)
{
    char *copy = take(arena, text.size + 1, 1);
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return (struct str){copy, text.size};
}

struct str arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    struct str copy = arena_str(arena, str_of(text));
    free(text);
    return copy;
}
