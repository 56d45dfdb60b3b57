/* A snapshot of PHP's heap, from a live process or a core file. */
#pragma once

#include "inspect/inspect.h"
#include "php/heap/heap.h"

struct heap_snapshot {
    pid_t tid; /* set it to choose a thread, or leave 0 for the one that uses the most */
    struct profile profile; /* the caller initialises it, as a tree */
    int64_t pause_ns;       /* for how long the process was stopped */
    bool is_best_effort;    /* it ran while its heap was copied */
    bool is_incomplete;     /* the core file is cut off, or lacks its program */
};

/* A process that stays blocked is not stopped. Any other is, as far as `options->stops` allows. */
struct error *heap_from_process(pid_t pid, const struct inspect_options *options,
                                struct warnings *warnings, struct heap_snapshot *snapshot) MUST_USE;

/* `executable` may be NULL. */
struct error *heap_from_core(const char *path, const char *executable,
                             const struct inspect_options *options, struct warnings *warnings,
                             struct heap_snapshot *snapshot) MUST_USE;
