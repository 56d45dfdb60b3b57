/* Profiling a PHP command from start to end. The extension saves the run, as it does for a web
 * request, into a folder of ours. */
#pragma once

#include <sys/types.h>

#include "profile/profile.h"
#include "run/php_command.h"

/* The extension's XHPROF_FLAGS_*. */
enum { RUN_NO_BUILTINS = 1, RUN_CPU = 2, RUN_MEMORY = 4 };

struct run_options {
    unsigned flags;
    unsigned interval_us; /* between samples; 0 traces every call instead */
    /* Calls that take this long go in the timeline, up to so many. 0 is for no timeline. */
    unsigned timeline_us, timeline_limit;
    bool allocations; /* track these instead */
    bool paths, queries, gc_frame, children;
    const char *extension; /* NULL to look in the usual places */
    struct warnings *warnings;
};

struct run {
    const struct run_options *options;
    char *scratch;     /* our temporary folder */
    char *runs_folder; /* where the extension saves, inside that */
    bool keep;         /* set it to leave the saved runs on disk */

    /* Private. */
    pid_t pid;
    int wait_status;
};

/* Makes the folder, and changes `php` so that it profiles itself into it. Initialises `run`, also
 * on failure. A PHP that can't be started is no failure here, as starting it will say so. */
struct error *run_prepare(struct run *run, const struct run_options *options,
                          struct php_command *php) MUST_USE;
void run_deinit(struct run *run);

/* Waits for the command, which the caller has started. Returns its status as waitpid gives it. */
int run_wait(struct run *run, pid_t pid);

/* Adds up what was saved. Initialises `profile`, also on failure. */
struct error *run_collect(struct run *run, struct profile *profile) MUST_USE;
