/* Any profile as xhprof's array, keeping to what its readers assume: a root called "main()",
 * "ct" and "wt" in every entry, "ct" never 0, and no "==>" inside a name. */
#pragma once

#include "base/buffer.h"
#include "base/json_writer.h"
#include "profile/profile.h"

/* Makes a graph whose edges are the array's entries, and whose metrics are in xhprof's order and
 * units. A sampled profile has no counts of calls, so for one "ct" counts the samples, and "wt" is
 * worked out from the sampling period. Initialises `graph`, also on failure. `warnings` may be
 * NULL. */
struct error *xhprof_export(const struct profile *profile, struct warnings *warnings,
                            struct profile *graph) MUST_USE;

/* The entry's key. It lasts until `scratch` changes. */
struct str xhprof_key(const struct profile *graph, struct edge edge, struct buffer *scratch);

/* Writes the array as one JSON object; on failure, nothing. */
struct error *xhprof_write_json(const struct profile *profile, struct warnings *warnings,
                                struct json_writer *writer) MUST_USE;
