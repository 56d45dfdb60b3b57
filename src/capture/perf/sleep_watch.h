/* Telling that a blocked thread is still blocked, for almost nothing.
 *
 * Asking /proc takes a system call for each thread in each round. A thread that has been blocked
 * for some rounds gets a perf event that counts nothing instead: the kernel writes to its shared
 * page whenever the thread gets a CPU. So the cost of a round follows the threads that run. */
#pragma once

#include "capture/perf/event.h"
#include "process/probe.h"

/* What all threads share. All zeroes allows no events. */
struct sleep_watches {
    unsigned may_open; /* events; the caller sets this for each round */

    /* Private. */
    unsigned open_count;
    bool was_tested, unusable;
};

/* All zeroes is a thread that isn't known to be blocked. */
struct sleep_watch {
    bool is_asleep, page_is_current;
    unsigned checks; /* in a row that found it asleep */
    struct activity activity;
    struct perf_event event;
    uint32_t arrivals;
};

void sleep_watch_deinit(struct sleep_watches *watches, struct sleep_watch *watch);

/* Says that the thread was blocked when it had these counters. */
void sleep_watch_start(struct sleep_watch *watch, const struct activity *activity);

/* Its event, or NULL. */
static inline const struct perf_event *sleep_watch_event(const struct sleep_watch *watch)
{
    return watch->event.control ? &watch->event : NULL;
}

/* Whether it hasn't run since then. */
bool sleep_watch_holds(struct sleep_watches *watches, struct sleep_watch *watch,
                       struct probe *probe);
