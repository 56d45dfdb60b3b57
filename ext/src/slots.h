/* A word in each PHP function where a run notes that function's id, so that a call costs no
 * look-up by name. The words are in run-time caches, which belong to one thread, also with opcache.
 */
#pragma once

#include "builtins.h"

/* Each kind of run has its own word, as one of each may be under way. */
enum run_owner { OWNER_PROGRAM, OWNER_SETTINGS, OWNER_COUNT };

struct slots {
    enum run_owner owner;
    int user, builtin;
};

extern struct slots slots_of_owner[OWNER_COUNT];

/* Reserves the words. Call from MINIT. */
void slots_startup(void);

static zend_always_inline uintptr_t *slot_of_user_code(const struct slots *slots,
                                                       const zend_execute_data *frame)
{
    uintptr_t *slot = (uintptr_t *)&frame->run_time_cache[slots->user];
    ZEND_ASSUME(slot);
    return slot;
}

/* NULL for the few builtins that are made up at run time. */
static zend_always_inline uintptr_t *slot_of_builtin(const struct slots *slots,
                                                     const zend_execute_data *frame)
{
    if (!COMPAT_OBSERVES_BUILTINS)
        return builtins_slot(frame->func, slots->owner);
    void **cache = compat_builtin_cache(frame->func);
    return cache ? (uintptr_t *)&cache[slots->builtin] : NULL;
}

static inline uintptr_t *slot_of(const struct slots *slots, const zend_execute_data *frame)
{
    return ZEND_USER_CODE(frame->func->type) ? slot_of_user_code(slots, frame)
                                             : slot_of_builtin(slots, frame);
}
