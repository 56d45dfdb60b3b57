/* Samples, and shows the figures at intervals: on a screen with keys, or as plain tables. */
#pragma once

#include "record/loop.h"
#include "top/screen.h"

struct top_options {
    struct loop_limits limits;
    int64_t interval_ns; /* between updates */
    struct warnings *warnings;
};

/* Runs until a limit is reached or the user quits. When the target ends the screen stays, so that
 * what was sampled can still be read and saved. */
struct error *top_run_screen(struct recorder *recorder, const struct top_options *options,
                             struct top_screen *screen) MUST_USE;

/* Runs until a limit is reached, the target ends or the stream fails. The output is meant for a
 * log, so each table covers only the time since the one before. */
struct error *top_run_tables(struct recorder *recorder, const struct top_options *options,
                             const struct view *view) MUST_USE;
