/* Estimates call chains from caller/callee pairs, for `profile_to_tree`.
 *
 * The pairs are treated as a flow network. A metric's total enters at the roots and flows down the
 * edges, and each edge's capacity is its own value. At each function, a stream is divided among the
 * callees in proportion to the capacity that they have left. Very small streams are not divided
 * further, but go down one edge together, which keeps the tree small without losing their value. A
 * chain never holds a function twice, so cycles end.
 *
 * Proportion is a poor guess for a function that passes on each caller's own work, as a database
 * layer does. So an edge that only one of those callers can account for, by its number of calls and
 * its size, is kept for that caller's stream. */
#pragma once

#include "profile/summary.h"

/* A function's values are shared among its nodes in proportion to these weights. */
struct node_weights {
    double self, calls;
};

/* Adds to `tree` the chains through which one metric flows. `tree` must have the same function
 * indexes as the summary's graph, and afterwards has a node for each of the graph's functions.
 * Returns the weights of all nodes; release them with free(). */
struct node_weights *flow_grow_tree(const struct summary *summary, size_t metric,
                                    struct profile *tree);
