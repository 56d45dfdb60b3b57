/* Turning a profile of either shape into the one that is needed. Each function initialises its
 * result, also on failure; for a profile that has the shape already, the result is a copy.
 * Functions keep their indexes. */
#pragma once

#include "profile/copy.h"

/* The result is exact, except that labels are lost. Recursive calls are named as in xhprof,
 * "name@n". Each root of the tree is a root of the graph. */
struct error *profile_to_graph(const struct profile *profile, struct profile *graph) MUST_USE;

/* What stands for `function` in a graph when it is on the stack `depth` times already. */
uint32_t profile_recursive_function(struct profile *graph, uint32_t function, uint32_t depth);

/* A tree made from a graph is an estimate, and is marked as one. Its size is capped. It keeps each
 * metric's total, and each function's calls and self values. The exception is a negative self time:
 * that becomes zero, and the other functions shrink to keep the total. Changes in memory may stay
 * negative. */
struct error *profile_to_tree(const struct profile *profile, struct profile *tree) MUST_USE;

/* The same, and then reduced to a grain, as by `profile_reduce`. */
struct error *profile_to_reduced_tree(const struct profile *profile, enum grain grain,
                                      struct profile *tree) MUST_USE;
