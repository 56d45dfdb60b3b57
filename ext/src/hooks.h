/* Where the engine's events come in, and are passed to the runs under way. */
#pragma once

#include "compat.h"

/* The common cases have a short way from the engine to the books. */
enum route {
    ROUTE_NOWHERE,
    /* There is one run. The commonest kind has a route of its own, on which every address is a
     * constant; the other two go to XHPROF_G(only_run). */
    ROUTE_PLAIN_TRACER_OF_PROGRAM,
    ROUTE_PLAIN_TRACER,
    ROUTE_SAMPLER,
    /* Anything else. */
    ROUTE_EVERY_RUN,
};

/* From MINIT and MSHUTDOWN. */
void hooks_install(void);
void hooks_uninstall(void);

/* Call before a run starts. */
void hooks_observe_all(void);
/* Call whenever a run has started or stopped. */
void hooks_reroute(void);

void hooks_builtin_begin(zend_execute_data *frame);
void hooks_end(zend_execute_data *frame, zval *result);

/* Runs `cleanup` after `work`, even if a fatal error jumps out of it. */
#define HOOKS_TRY_FINALLY(work, cleanup) \
    do {                                 \
        bool bailed_out = false;         \
        zend_try                         \
        {                                \
            work;                        \
        }                                \
        zend_catch                       \
        {                                \
            bailed_out = true;           \
        }                                \
        zend_end_try();                  \
        cleanup;                         \
        if (bailed_out)                  \
            zend_bailout();              \
    } while (0)
