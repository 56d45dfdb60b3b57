/* The calls that explain a change in a diff's total: from the root down to the few that hold most
 * of it. Each step is measured, even where chains are not known, since it is a caller/callee pair.
 */
#pragma once

#include "profile/diff.h"

struct trail_step {
    const struct edge_change *call;
    unsigned level; /* how many times the trail has forked above it */
    bool is_branch; /* it is the first step after a fork */
    bool passes_on; /* nearly all of its change is in the next step */
    bool is_relay;  /* it only hands the change down between two others, and so says little */
    bool is_end;
};

/* A step's callees follow it, the largest change first. Release it with `vector_deinit`. */
typedef VECTOR(struct trail_step) trail;

/* It is empty if the total's change is noise, for calls, which don't add up along a chain, and for
 * "mu" or a diff in shares, whose totals say nothing of their functions. */
trail trail_find(const struct diff *diff, size_t metric);

/* "proven", "likely" or "unproven". */
const char *trail_certainty(const struct change *change);
