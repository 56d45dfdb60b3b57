/* Choosing and comparing a profile's metrics. */
#pragma once

#include "profile/profile.h"

/* "count", "microseconds", "nanoseconds" or "bytes". */
const char *unit_name(enum unit unit);

/* Whether it is xhprof's "mu": what was allocated, less what was freed. Its total can be a small
 * difference of large numbers, and then no share of it means anything. */
static inline bool metric_is_net_memory(const struct metric *metric)
{
    return str_equal(metric->name, STR("mu"));
}

/* What to tell whoever looks for a leak in that metric. */
#define NET_MEMORY_NOTE                                                                           \
    "mu is memory allocated less memory freed, so a function can lead with memory that another "  \
    "soon frees. '--metric pmu' shows who raised the peak, 'xhstack run --allocations' who made " \
    "what is still live, and 'xhstack heap' who holds it"

/* The metric of that name, or the default for an empty one. The error lists those that exist. */
struct error *profile_pick_metric(const struct profile *profile, struct str name,
                                  size_t *metric) MUST_USE;

/* Fails unless each profile has the other's default metric, and every metric that they share has
 * the same unit in both. A profile with no metrics matches any other. */
struct error *profile_check_units(const struct profile *earlier,
                                  const struct profile *later) MUST_USE;
