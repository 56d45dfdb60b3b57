/* A profile's stalls, as text or as JSON. With a `limit`, only the longest are listed. */
#pragma once

#include "report/report.h"

/* Both fail, and print nothing, if the profile has no times. */
struct error *report_stalls_text(const struct profile *profile, int64_t least_ns, size_t limit,
                                 const struct view *view) MUST_USE;
struct error *report_stalls_json(const struct profile *profile, int64_t least_ns, size_t limit,
                                 FILE *stream) MUST_USE;
