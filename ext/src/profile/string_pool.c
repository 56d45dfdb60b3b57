#include "profile/string_pool.h"

enum { BLOCK_SIZE = 32 * 1024 };

struct string_block {
    struct string_block *previous;
    char bytes[];
};

static void add_block(struct string_pool *pool, size_t size)
{
    struct string_block *block = pemalloc(sizeof *block + size, true);
    block->previous = pool->newest;
    *pool = (struct string_pool){block, block->bytes, size, pool->size + size};
}

zend_string *string_pool_add(struct string_pool *pool, const char *bytes, size_t length)
{
    size_t size = ZEND_MM_ALIGNED_SIZE(_ZSTR_STRUCT_SIZE(length));
    if (size > pool->room)
        add_block(pool, MAX(size, BLOCK_SIZE));
    zend_string *string = (zend_string *)pool->next;
    pool->next += size;
    pool->room -= size;

    GC_SET_REFCOUNT(string, 1);
    GC_TYPE_INFO(string) = GC_STRING | IS_STR_INTERNED << GC_FLAGS_SHIFT;
    ZSTR_H(string) = zend_inline_hash_func(bytes, length);
    ZSTR_LEN(string) = length;
    memcpy(ZSTR_VAL(string), bytes, length);
    ZSTR_VAL(string)[length] = '\0';
    return string;
}

void string_pool_undo(struct string_pool *pool, zend_string *last)
{
    pool->room += pool->next - (char *)last;
    pool->next = (char *)last;
}

void string_pool_deinit(struct string_pool *pool)
{
    for (struct string_block *block = pool->newest, *previous; block; block = previous) {
        previous = block->previous;
        pefree(block, true);
    }
    *pool = (struct string_pool){0};
}
