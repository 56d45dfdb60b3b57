/* Copies whole stacks on the timer's thread, for a VM that must not be interrupted. PHP's thread
 * does nothing at a tick, and names the copies whenever it next comes by.
 *
 * PHP runs on meanwhile, so nothing in a copy is followed as a pointer until it has been checked.
 */
#pragma once

#include "profile/functions.h"
#include "sample/glimpse.h"

/* What names a function. It has no padding, as it is used as a key. */
struct function_copy {
    const zend_string *name, *file;
    const zend_class_entry *scope;
    uint32_t type, flags, first_line, last_line;
};

struct copied_frame {
    struct glimpsed_frame seen;
    /* All zeros if the frame is not a call. */
    struct function_copy function;
    uint32_t line;
};

struct stack_copy {
    struct stack_copy *next;
    int64_t last_tick;
    /* Calls that ended while they were being copied are left out. */
    size_t depth;
    struct copied_frame frames[]; /* outermost first */
};

struct onlooker;

/* For PHP's thread. `max_bytes` limits the copies that wait to be collected. */
struct onlooker *onlooker_new(size_t max_bytes);
void onlooker_free(struct onlooker *onlooker);

/* For the timer's thread. */
void onlooker_look(struct onlooker *onlooker, const struct glimpses *glimpses, int64_t tick);

/* Hands over the copies, oldest first, each to be released with free(). `*was_full` says whether a
 * later one had to be dropped. The timer's thread must be kept out meanwhile. */
struct stack_copy *onlooker_collect(struct onlooker *onlooker, bool *was_full);

/* Finds the id of a copied function, or of main() if `is_script`. False if it can't be named. */
bool onlooker_identify(struct onlooker *onlooker, struct function_table *table,
                       const struct function_copy *function, bool is_script, uint32_t *id);
