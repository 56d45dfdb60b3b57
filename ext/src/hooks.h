/* Receives PHP's events (calls, returns, compiling, Fiber switches and forks), and passes them to
 * the runs that are under way. */
#pragma once

#include "base/compat.h"

/* From MINIT and MSHUTDOWN. */
void hooks_install(void);
void hooks_uninstall(void);
/* Call once no more of the request's code can run. */
void hooks_end_request(void);

/* Starts to observe the functions that were left unobserved while no run was under way. Call before
 * a run starts. */
void hooks_observe_all(void);
/* Chooses the route for calls and returns. Call whenever a run has started or stopped. */
void hooks_reroute(void);

/* Takes the samples that are due. `frame` is the one that is running. */
void hooks_poll_samplers(const zend_execute_data *frame);
