/* Turning a profile of either shape into the one that is needed. Each function initialises its
 * result, also on failure; for a profile that has the shape already, the result is a copy. */
#pragma once

#include "profile/profile.h"

/* Exact. Recursion is spelled as xhprof spells it, "name@n". */
struct error *profile_to_graph(const struct profile *profile, struct profile *graph) MUST_USE;

/* From a graph this is an estimate, and is marked so. It keeps the total, and is capped in size. */
struct error *profile_to_tree(const struct profile *profile, struct profile *tree) MUST_USE;
