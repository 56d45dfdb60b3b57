/* A flight recorder. As a task of the sampling loop, it keeps the last seconds, looks for stalls in
 * them, and has each one saved with a line that says why. */
#pragma once

#include "record/loop.h"
#include "watch/notice.h"

struct watch_options {
    int64_t slower_than_ns;
    const char *folder; /* borrowed */
    uint64_t most_bytes;
    unsigned most_a_minute; /* stalls that are saved */
    FILE *stream;           /* for the lines */
    enum notice_format format;
    struct warnings *warnings; /* is also called from another thread */
};

struct watch_totals {
    uint64_t stalls;
    uint64_t skipped; /* those of them that came too fast to be saved */
    uint64_t failed;  /* attempts to write one */
    uint64_t deleted; /* older ones, to make room */
};

struct watch;

/* Adds the task to the loop, which must outlive the watch. Its recorder needs a steady rate. */
struct error *watch_start(struct loop *loop, const struct watch_options *options,
                          struct watch **watch) MUST_USE;

/* After the loop has ended: saves the stalls that are still going on, and frees the watch. */
struct watch_totals watch_finish(struct watch *watch);
