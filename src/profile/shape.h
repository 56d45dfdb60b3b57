/* Turning a profile of either shape into the one that is needed. Each function initialises its
 * result, also on failure; for a profile that has the shape already, the result is a copy.
 * Functions keep their indexes. */
#pragma once

#include "profile/profile.h"

/* Exact, but for the labels. Recursion is spelled as xhprof spells it, "name@n". Each root of the
 * tree is a root of the graph. */
struct error *profile_to_graph(const struct profile *profile, struct profile *graph) MUST_USE;

/* From a graph this is an estimate, and is marked so. It is capped in size, and keeps each metric's
 * total and each function's calls and self values. The exception is a self time below zero, which
 * becomes zero at the expense of the other functions; changes in memory may stay negative. */
struct error *profile_to_tree(const struct profile *profile, struct profile *tree) MUST_USE;
