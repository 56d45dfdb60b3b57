/* The functions that a run has seen, and those of earlier runs if it has a memo. Each has a small
 * number as its id. */
#pragma once

#include "details/details.h"
#include "profile/names.h"
#include "profile/slots.h"
#include "profile/string_pool.h"

enum {
    /* The id of whatever is left out of the profile: an ignored function, or a frame that is not a
     * call. */
    FUNCTION_SKIPPED,
    FUNCTION_ROOT,
};

struct function {
    zend_string *name;
    /* The id of the first entry with this name. Edges use only that id. Call paths use each
     * function's own, which tells apart two closures, for example. */
    uint32_t name_id;
    /* The name that was looked up after this one, the last time, or FUNCTION_SKIPPED. */
    uint32_t successor;
    /* Kept only with call paths. */
    zend_string *file;
    uint32_t line;
    bool anonymous;
    /* Its name ends in a query or a URL. */
    bool is_detailed;
};

struct function_table {
    struct function *items;
    /* How many calls with each name are on the stack, by `name_id`. Every call changes one, so they
     * are packed tightly. */
    uint32_t *depths;
    /* A slot holds base + id. Each run's base is above all that earlier runs have put in slots, so
     * their values are out of range and never need to be erased. */
    uintptr_t base;
    uint32_t count, capacity;
    struct slots slots;

    /* Holds the names and files, which are not counted by reference. */
    struct string_pool strings;
    HashTable by_name, by_definition;
    struct buffer scratch;
    /* The name that was looked up last. */
    uint32_t latest;
    /* How many names have a query or a URL in them, and how many an argument. */
    uint32_t detailed_count, argument_count;

    /* Options, which the caller sets before the first function is looked up. */
    bool skip_builtins, skip_includes, keep_definitions;
    struct details *details;
};

void function_table_init(struct function_table *table, const struct slots *slots);
/* Readies the table of a run that has ended for another run. Names keep their ids. */
void function_table_reuse(struct function_table *table, const struct slots *slots);
void function_table_deinit(struct function_table *table);

/* Leaves out the functions with this name. Call before the first function is looked up. */
void function_table_ignore(struct function_table *table, const zend_string *name);

/* The id of the name `prefix` followed by `text`. It is for work that is not a PHP function, such
 * as compiling a file. */
uint32_t function_id_of_name(struct function_table *table, const char *prefix, const char *text);

/* The id of a function or an included file, without the help of its slot. */
uint32_t function_id_of(struct function_table *table, const zend_function *function);

/* The id of main() as defined by this script. */
uint32_t function_id_of_script(struct function_table *table, const zend_function *script);

/* Finds or makes the id of the frame's function, and caches it in the function's slot, unless
 * xhprof.name_by_argument makes it differ from call to call. */
uint32_t function_resolve(struct function_table *table, const zend_execute_data *frame);

/* Like function_resolve(), for a call that is just beginning. A query or a URL in its arguments may
 * become part of the name. */
uint32_t function_resolve_call(struct function_table *table, zend_execute_data *frame);

/* Whether `slot`, which may be NULL, holds an id of this table. If so, that is put in `id`. */
static zend_always_inline bool function_id_is_cached(const struct function_table *table,
                                                     const uintptr_t *slot, uint32_t *id)
{
    if (UNEXPECTED(!slot))
        return false;
    uintptr_t cached = *slot - table->base;
    *id = (uint32_t)cached;
    return cached < table->count;
}
