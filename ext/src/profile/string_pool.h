/* Strings that are all freed at once. A request names thousands of functions, and a malloc() and a
 * free() for each would cost more than all the rest of naming them. */
#pragma once

#include "base/compat.h"

/* All zeros to begin with. */
struct string_pool {
    struct string_block *newest;
    char *next;
    /* The bytes that are free in the newest block, and those of all blocks. */
    size_t room, size;
};

/* PHP takes the string for an interned one, so a hash table may have it as a key at no cost. */
zend_string *string_pool_add(struct string_pool *pool, const char *bytes, size_t length);
/* Takes back the string that was added last. */
void string_pool_undo(struct string_pool *pool, zend_string *last);
/* Leaves the pool empty. */
void string_pool_deinit(struct string_pool *pool);
