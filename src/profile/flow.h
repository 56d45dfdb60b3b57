/* Guesses call chains from caller/callee pairs, for `profile_to_tree`.
 *
 * A metric is poured in at the roots, and flows down the edges, each of which can carry
 * its own value and no more. A stream divides among a function's callees in proportion to the room
 * that they have left. Trickles aren't divided but go down one edge, which keeps the tree small
 * without losing them. No chain holds a function twice, so cycles end. */
#pragma once

#include "profile/summary.h"

/* A node's claim on its function's values, against the function's other nodes. */
struct node_weights {
    double self, calls;
};

/* Adds the chains that one metric takes to `tree`, which has the function indexes of the summary's
 * graph, and then holds each of its functions. Returns the weights of all nodes, for free(). */
struct node_weights *flow_grow_tree(const struct summary *summary, size_t metric,
                                    struct profile *tree);
