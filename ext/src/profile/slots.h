/* A slot is a word in each PHP function where a run caches that function's id, so that a call needs
 * no look-up by name. Slots lie in the functions' run-time caches, which are private to a thread
 * even when opcache shares the code. */
#pragma once

#include "base/builtins.h"

/* Where a slot lies in the run-time cache of user code, and in that of a builtin. */
struct slot_index {
    int user, builtin;
};

/* One slot in every function, for one thread. Runs that follow each other share a set of slots, but
 * runs that may be under way at the same time need one each. All zeros to begin with. */
struct slots {
    struct slot_index index;
    /* On PHP 8.0 and 8.1 builtins have no run-time cache. Their slots are here, by their number. */
    uintptr_t *of_wrapped_builtins;
    /* How many ids earlier runs have used up; see function_table.base. */
    uintptr_t used_ids;
    /* One request is much like the last, so a run's tables start at the size that those reached. */
    struct {
        uint32_t functions;
        size_t edges;
    } last_run;
};

/* Reserves one more slot in every function. Call from MINIT. */
struct slot_index slots_reserve(void);
/* The index for a run that does without slots. Only slot_of() accepts it. */
#define NO_SLOTS ((struct slot_index){-1, -1})

/* Call before each run. */
void slots_prepare(struct slots *slots, struct slot_index index);
void slots_deinit(struct slots *slots);

static zend_always_inline uintptr_t *slot_of_user_code(const struct slots *slots,
                                                       const zend_execute_data *frame)
{
    uintptr_t *slot = (uintptr_t *)&frame->run_time_cache[slots->index.user];
    ZEND_ASSUME(slot);
    return slot;
}

/* NULL for the few builtins that are created at run time. */
static zend_always_inline uintptr_t *slot_of_builtin(const struct slots *slots,
                                                     const zend_execute_data *frame)
{
    if (!COMPAT_OBSERVES_BUILTINS)
        return builtin_is_wrapped(frame->func)
                   ? &slots->of_wrapped_builtins[builtin_number(frame->func)]
                   : NULL;
    void **cache = compat_builtin_cache(frame->func);
    return cache ? (uintptr_t *)&cache[slots->index.builtin] : NULL;
}

static inline uintptr_t *slot_of(const struct slots *slots, const zend_execute_data *frame)
{
    if (slots->index.user < 0)
        return NULL;
    return ZEND_USER_CODE(frame->func->type) ? slot_of_user_code(slots, frame)
                                             : slot_of_builtin(slots, frame);
}
