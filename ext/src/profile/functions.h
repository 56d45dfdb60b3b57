/* The functions that one run has met, each with a small number for an id. */
#pragma once

#include "details/details.h"
#include "profile/names.h"
#include "profile/slots.h"

enum {
    /* What is left out of the profile, whether it is ignored or no call at all. */
    FUNCTION_SKIPPED,
    FUNCTION_ROOT,
};

struct function {
    zend_string *name;
    /* The first function with this name. Edges know only those; call paths tell the rest apart. */
    uint32_t namesake;
    /* Of a first function: how many calls by that name are on the stack. */
    uint32_t depth;
    /* Kept only with call paths. */
    zend_string *file;
    uint32_t line;
    bool anonymous;
};

struct function_table {
    struct function *items;
    /* A slot holds base + id. Each run's base is past every id of the runs before it, which makes
     * their notes void without anyone erasing them. */
    uintptr_t base;
    uint32_t count, capacity;
    struct slots slots;

    HashTable by_name, by_place;
    struct buffer scratch;
    uint32_t detailed_count;

    /* Options, which the caller sets before the first function is looked up. */
    bool skip_builtins, skip_includes, keep_places;
    struct details *details;
};

void function_table_init(struct function_table *table, const struct slots *slots);
/* Ends the table's use of slots. Call before the owner's next table is made. */
void function_table_retire(const struct function_table *table, struct slots *slots);
void function_table_deinit(struct function_table *table);

/* Call before the first function is met. */
void function_table_ignore(struct function_table *table, const zend_string *name);

/* The id of `prefix` followed by `text`, for work that no PHP function does. */
uint32_t function_id_of_name(struct function_table *table, const char *prefix, const char *text);

/* Finds or makes the id of the frame's function, and notes it in its slot. */
uint32_t function_resolve(struct function_table *table, const zend_execute_data *frame);

/* The id of a call that is just beginning: function_resolve(), but a query or a URL in the
 * arguments may become part of the name. */
uint32_t function_resolve_call(struct function_table *table, zend_execute_data *frame);

static zend_always_inline bool function_is_noted(const struct function_table *table,
                                                 const uintptr_t *slot, uint32_t *id)
{
    if (UNEXPECTED(!slot))
        return false;
    uintptr_t noted = *slot - table->base;
    *id = (uint32_t)noted;
    return noted < table->count;
}
