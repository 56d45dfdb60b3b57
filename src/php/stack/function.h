/* PHP's functions by address: their names, files and code. */
#pragma once

#include "php/layout.h"
#include "php/read_cache.h"

enum function_kind {
    FUNCTION_HIDDEN, /* the engine's own stand-ins, which no PHP backtrace shows */
    FUNCTION_BUILTIN,
    FUNCTION_USER,
    FUNCTION_SCRIPT, /* the code of a file or of an eval, outside any function */
};

struct php_function {
    enum function_kind kind;
    bool stable_address; /* it keeps its address until the request ends */
    struct str name, file;
    struct str bare_name; /* without class or namespace */
    uint32_t first_line, last_line;
    uint64_t ops, ops_end;
    uint64_t handler;       /* a builtin's C function */
    uint64_t closure_cache; /* a closure's run-time cache, as in its frame; 0 when unknown */
};

/* To make an empty table, set the first two members and leave the rest zero. */
struct function_table {
    const struct php_layout *layout;
    struct read_cache *reads;

    /* Private. */
    VECTOR(struct php_function) kept;
    struct id_map kept_ids;
    struct string_table strings;
    struct buffer text;
};

/* Also forgets every function, leaving the table ready for use. */
void function_table_deinit(struct function_table *table);

/* To be called when the request changes, since PHP then uses the same addresses again. */
void function_table_forget(struct function_table *table);

/* Whether the table holds too many strings. Only `function_table_deinit` frees them;
 * `function_table_forget` doesn't. */
bool function_table_is_full(const struct function_table *table);

/* Finds a function given to `function_table_keep`, or returns NULL. The pointer is valid until the
 * next one is kept. */
const struct php_function *function_table_find(const struct function_table *table,
                                               uint64_t address);

/* Fetches the memory that reading these functions will need, in three system calls however many
 * functions there are. */
void function_table_prefetch(struct function_table *table, const uint64_t *addresses, size_t count);

/* Fails unless what is there looks like a function in every respect. */
bool function_table_read(struct function_table *table, uint64_t address,
                         struct php_function *function);

/* Caches a function. It must have `stable_address`, and come from a frame that is known to be
 * real. */
void function_table_keep(struct function_table *table, uint64_t address,
                         const struct php_function *function);

/* Reads the name in the zend_string at `address`, without its namespace. Empty if no valid string
 * is there. */
struct str function_table_read_bare_name(struct function_table *table, uint64_t address);

static inline bool function_has_op(const struct php_function *function,
                                   const struct php_layout *layout, uint64_t op)
{
    return op >= function->ops && op < function->ops_end &&
           (uint32_t)(op - function->ops) % layout->op_size == 0;
}
