#include "capture/perf/sleep_watch.h"

#include <errno.h>
#include <unistd.h>

enum {
    CHECKS_BEFORE_EVENT = 2,
    MAIN_THREAD_CHECKS = 32, /* more, as a main thread loses its event whenever it runs */
    MOST_EVENTS = 30000,     /* each is a mapping, and a process may have about 65,000 */
    TEST_NAP_US = 50,
};

void sleep_watch_deinit(struct sleep_watches *watches, struct sleep_watch *watch)
{
    watches->open_count -= watch->event.control != NULL;
    perf_event_close(&watch->event);
}

void sleep_watch_start(struct sleep_watch *watch, const struct activity *activity)
{
    watch->is_asleep = activity->counts_arrivals;
    watch->page_is_current = activity->is_from_event;
    watch->arrivals = (uint32_t)activity->switches;
    watch->checks = 0;
    watch->activity = *activity;
}

/* No interface promises it, and a kernel that didn't would make every thread seem asleep. */
static bool kernel_notes_arrivals(void)
{
    struct perf_event own;
    if (perf_event_open(&(struct perf_request){.tid = gettid()}, &own) != 0)
        return false;
    uint32_t before = perf_event_arrivals(&own);
    for (unsigned nap_us = TEST_NAP_US;
         nap_us < 100 * TEST_NAP_US && perf_event_arrivals(&own) == before; nap_us *= 2)
        usleep(nap_us);
    bool changed = perf_event_arrivals(&own) != before;
    perf_event_close(&own);
    return changed;
}

static void open_event(struct sleep_watches *watches, struct sleep_watch *watch, pid_t tid)
{
    if (!watches->was_tested)
        watches->unusable = !kernel_notes_arrivals();
    watches->was_tested = true;
    if (watches->unusable || watches->open_count == MOST_EVENTS)
        return;
    watches->may_open--;
    int code = perf_event_open(&(struct perf_request){.tid = tid}, &watch->event);
    watches->open_count += !code;
    watches->unusable = code && code != ESRCH;
}

bool sleep_watch_holds(struct sleep_watches *watches, struct sleep_watch *watch,
                       struct probe *probe)
{
    if (!watch->is_asleep)
        return false;
    bool is_main = probe->tid == probe->pid;
    if (!watch->event.control &&
        ++watch->checks >= (is_main ? MAIN_THREAD_CHECKS : CHECKS_BEFORE_EVENT) &&
        watches->may_open)
        open_event(watches, watch, probe->tid);

    /* The page is read first, so that it can't miss a run that the counters miss. */
    uint32_t arrivals = watch->event.control ? perf_event_arrivals(&watch->event) : 0;
    if (watch->page_is_current && arrivals == watch->arrivals)
        return true;
    struct activity activity;
    watch->is_asleep = !watch->page_is_current && probe_activity(probe, &activity) &&
                       activity_equal(&activity, &watch->activity);
    watch->page_is_current = watch->event.control;
    watch->arrivals = arrivals;
    /* The event dies with the thread, and an exec may have given a main thread's id to another. */
    if (!watch->is_asleep && is_main)
        sleep_watch_deinit(watches, watch);
    return watch->is_asleep;
}
