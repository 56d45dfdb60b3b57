/* The metrics of a callgrind file, which calls them events. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/* All zeroes is empty. */
struct callgrind_events {
    size_t count;
    int64_t factors[PROFILE_MAX_METRICS]; /* from the file's unit to the metric's */
    bool has_fine_time;                   /* the first is Xdebug's time, read in nanoseconds */

    /* Private. */
    struct string_table units; /* "wt: microseconds", as xhstack describes them */
    struct buffer line;
};

void callgrind_events_deinit(struct callgrind_events *events);

/* Takes what follows "desc:". */
void callgrind_events_describe(struct callgrind_events *events, struct str description);

/* Takes what follows "events:", and gives the profile a metric for each, and a last for calls. */
struct error *callgrind_events_read(struct callgrind_events *events, struct str names,
                                    struct profile *profile) MUST_USE;
