/* The state of one PHP thread. */
#pragma once

#include "automatic.h"
#include "hooks.h"
#include "run.h"
#include "settings.h"

ZEND_BEGIN_MODULE_GLOBALS(xhprof)
enum route route;
struct run *only_run;
struct run runs[OWNER_COUNT];
struct settings settings;
struct automatic automatic;

/* The functions that were first called while nothing ran; see hooks.c. */
struct buffer unobserved;
/* See function_table.base. */
uintptr_t used_ids[OWNER_COUNT];
/* See builtins.h. */
uintptr_t *builtin_slots;
/* See statements.h. */
HashTable *statements;
ZEND_END_MODULE_GLOBALS(xhprof)

#pragma GCC visibility push(hidden)
ZEND_EXTERN_MODULE_GLOBALS(xhprof)
#pragma GCC visibility pop

#define XHPROF_G(field) ZEND_MODULE_GLOBALS_ACCESSOR(xhprof, field)

static inline struct run *program_run(void)
{
    return &XHPROF_G(runs)[OWNER_PROGRAM];
}

static inline struct run *settings_run(void)
{
    return &XHPROF_G(runs)[OWNER_SETTINGS];
}

/* False on a thread that runs no PHP. */
static inline bool globals_exist(void)
{
#ifdef ZTS
    return TSRMLS_CACHE != NULL;
#else
    return true;
#endif
}
