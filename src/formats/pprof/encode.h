/* From a profile to pprof's protocol buffer. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct pprof_options {
    struct str default_metric; /* to be shown first; empty for the profile's first */
    /* What the sampling period measures. If it has no name, it is wall time or CPU time, as the
     * profile's fact "mode" says. If its unit isn't nanoseconds, the period is written as 1. */
    struct metric period_type;
    bool with_time_log; /* which only xhstack reads */
};

/* Appends the profile, of either shape and with all its metrics, not gzipped. */
struct error *pprof_encode(const struct profile *profile, const struct pprof_options *options,
                           struct buffer *bytes) MUST_USE;
