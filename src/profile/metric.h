/* Choosing and comparing a profile's metrics. */
#pragma once

#include "profile/profile.h"

/* "count", "microseconds", "nanoseconds" or "bytes". */
const char *unit_name(enum unit unit);

/* The metric of that name, or the default for an empty one. The error lists those that exist. */
struct error *profile_pick_metric(const struct profile *profile, struct str name,
                                  size_t *metric) MUST_USE;

/* Fails unless each profile has the other's default metric, and every metric that they share has
 * the same unit in both. A profile with no metrics matches any other. */
struct error *profile_check_units(const struct profile *earlier,
                                  const struct profile *later) MUST_USE;
