/* What all the live processes under inspection share. It must not move. */
#pragma once

#include "base/hash.h"
#include "capture/sources.h"
#include "inspect/inspect.h"
#include "symbols/kernel.h"

struct inspector {
    struct inspect_options options;
    struct warnings *warnings;
    struct module_cache *modules;
    struct kernel_symbols kernel;
    struct capture_sources sources;
    struct snapshot snapshot;
    uint64_t threads_found; /* so far, in all processes */
    struct string_table warned_of;
};

void inspector_init(struct inspector *inspector, const struct inspect_options *options,
                    struct warnings *warnings);
void inspector_deinit(struct inspector *inspector);

/* Passes the error on as a warning unless it has been before, and frees it. NULL is allowed. */
void inspector_warn_once(struct inspector *inspector, struct error *error);

static inline bool will_stop(const struct inspect_options *options)
{
    return stops_are_requested(options->stops) && options->frames != FRAMES_PHP;
}
