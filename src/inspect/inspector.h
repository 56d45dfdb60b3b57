/* What all the live processes under inspection share. It must not move. */
#pragma once

#include "base/hash.h"
#include "capture/tracer.h"
#include "inspect/inspect.h"

struct inspector {
    struct inspect_options options;
    struct warnings *warnings;
    struct module_cache *modules;
    struct tracer tracer;
    struct snapshot snapshot;
    uint64_t threads_found; /* so far, in all processes */
    uint64_t stops;
    unsigned refused_stops; /* in this round */
    struct string_table warned_of;
};

void inspector_init(struct inspector *inspector, const struct inspect_options *options,
                    struct warnings *warnings);
void inspector_deinit(struct inspector *inspector);

/* Passes the error on as a warning unless it has been before, and frees it. NULL is allowed. */
void inspector_warn_once(struct inspector *inspector, struct error *error);

static inline bool may_stop(const struct inspect_options *options)
{
    return options->stops != STOP_NEVER && options->frames != FRAMES_PHP;
}
