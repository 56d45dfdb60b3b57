/* pprof's format: a protocol buffer, usually gzipped. */
#pragma once

#include "base/buffer.h"
#include "formats/format.h"

/* What the format has no field for travels in comments that start with these. */
#define PPROF_COMMENT_ESTIMATED STR("estimated: the stacks were inferred from caller/callee pairs")
#define PPROF_COMMENT_RUNS STR("runs: ")
#define PPROF_COMMENT_FACT STR("fact: ") /* key=value */
#define PPROF_COMMENT_NOTE STR("note: ")

struct pprof_options {
    struct str default_metric; /* to be shown first; empty for the profile's first */
    /* With no name, wall or CPU time, as the fact "mode" says. In another unit than nanoseconds
     * the period is 1. */
    struct metric period_type;
};

/* Appends the profile, of either shape and with all its metrics, not gzipped. */
struct error *pprof_encode(const struct profile *profile, const struct pprof_options *options,
                           struct buffer *bytes) MUST_USE;

/* Initialises `profile`, also on failure. `bytes` are not gzipped. */
struct error *pprof_decode(struct str bytes, struct profile *profile) MUST_USE;
