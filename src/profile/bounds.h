/* What a part of a profile adds up to, without estimating any chains. A tree gives that exactly.
 * Caller/callee pairs often do too, and otherwise they give bounds. */
#pragma once

#include "profile/profile.h"

/* A chain is in the part if it has a function that is marked as focused, and none as ignored. */
enum mark { MARK_FOCUSED = 1, MARK_IGNORED = 2 };

struct bounds {
    double low, high; /* equal if the value is known */
};

/* `marks` has one for each function, and `bounds` gets one for each metric. */
struct error *bounds_of_part(const struct profile *profile, const uint8_t *marks,
                             struct bounds *bounds) MUST_USE;

/* For each node of a tree, the marks of its whole chain. Release the result with free(). */
uint8_t *mark_chains(const struct profile *tree, const uint8_t *marks);

/* A function's name without the "@2" of a recursive call. */
struct str name_without_depth(struct str name);
