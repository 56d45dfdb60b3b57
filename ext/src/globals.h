/* The state of one PHP thread. Only the files beside this one may use it: the folders below are
 * handed the part that they work on. */
#pragma once

#include "details/details.h"
#include "run.h"
#include "settings.h"
#include "store/store.h"

/* Where the hooks send each call and return. The common cases have a shortcut. */
enum route {
    /* No run is under way. */
    ROUTE_NOWHERE,
    /* One run is under way. The commonest kind has a route of its own, on which the run's address
     * is a constant. The others find the run in `only_run`. */
    ROUTE_FAST_TRACER_OF_PROGRAM,
    ROUTE_FAST_TRACER,
    ROUTE_METERED_TRACER,
    ROUTE_TIMELINE,
    ROUTE_SAMPLER,
    /* Two runs are under way, or one tracer that can't use its fast path. */
    ROUTE_EVERY_RUN,
};

/* What automatic profiling knows of the current request or job. */
struct automatic {
    enum auto_mode mode;
    bool is_job, has_token;
    bool saw_fatal_error, saw_user_error, ran_out_of_memory;
};

ZEND_BEGIN_MODULE_GLOBALS(xhprof)
enum route route;
struct run *only_run;
struct run runs[OWNER_COUNT];
struct settings settings;
struct details details;
struct store store;
struct automatic automatic;

/* The functions that were first called while no run was under way; see choose_handlers(). */
struct buffer unobserved;
/* Automatic profiling logs no problem before this time, on CLOCK_MONOTONIC. */
int64_t log_quiet_until_ns;
ZEND_END_MODULE_GLOBALS(xhprof)

#pragma GCC visibility push(hidden)
ZEND_EXTERN_MODULE_GLOBALS(xhprof)
#pragma GCC visibility pop

#define XHPROF_G(field) ZEND_MODULE_GLOBALS_ACCESSOR(xhprof, field)

/* PHP calls these when a thread starts and ends. */
void globals_init(void *globals);
void globals_deinit(void *globals);

static inline struct run *program_run(void)
{
    return &XHPROF_G(runs)[OWNER_PROGRAM];
}

static inline struct run *settings_run(void)
{
    return &XHPROF_G(runs)[OWNER_SETTINGS];
}

/* False on a thread of a thread-safe build that has never run PHP code, or has given its globals
 * back, which leaves this module's cached pointer to them dangling. */
static inline bool globals_exist(void)
{
#ifdef ZTS
    return TSRMLS_CACHE && tsrm_get_ls_cache();
#else
    return true;
#endif
}
