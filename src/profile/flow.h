/* Guesses call chains from caller/callee pairs, for `profile_to_tree`.
 *
 * The default metric is poured in at the roots, and flows down the edges, each of which can carry
 * its own value and no more. A stream divides among a function's callees in proportion to the room
 * that they have left. Trickles aren't divided but go down one edge, which keeps the tree small
 * without losing them. No chain holds a function twice, so cycles end. */
#pragma once

#include "profile/summary.h"

/* A node's claim on its function's values, against the function's other nodes. */
struct node_weights {
    double self, calls;
};

/* Adds at least one node to `tree` for each function of the summary, which is of a graph with the
 * same function indexes. Returns each node's weights, for free(). */
struct node_weights *flow_grow_tree(const struct summary *summary, struct profile *tree);
