/* Starts and stops this thread's runs, and keeps the hooks in step with them. */
#pragma once

#include "run.h"

struct trace_options {
    unsigned flags;
    bool call_paths;
    /* A timeline needs call paths, and makes the profile fit only for saving. */
    struct timeline_options timeline;
    /* The names of functions to leave out: a string, an array of strings, or NULL. */
    zval *ignored;
};

/* From MINIT. */
void control_startup(void);

/* Both discard the owner's previous run. The second returns 0, or the error number that says why
 * the timer could not start. */
void control_start_tracing(enum run_owner owner, struct trace_options options);
int control_start_sampling(enum run_owner owner, struct sampling settings);

/* Likewise, for the settings' run. Returns NULL, or why it could not start. */
const char *control_start_tracking(void);

/* Leaves the profile to be read. A sampler takes its last sample of the stack that ends in `frame`.
 */
void control_stop(struct run *run, const zend_execute_data *frame);
/* Stops the run if it is under way, and frees its profile. */
void control_discard(struct run *run);
