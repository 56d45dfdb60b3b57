/* The stacks for a format that gives each stack one weight, such as folded stacks or speedscope. */
#pragma once

#include "formats/io/interface.h"

/* Makes a tree of the profile, and finds the metric that gives each stack its weight. A weight
 * can't be negative, so the writer must leave out every stack whose value isn't positive; this
 * warns if any value is negative. Initialises `tree`, also on failure. */
struct error *weighted_stacks_of(const struct profile *profile, const struct write_options *options,
                                 struct profile *tree, size_t *metric) MUST_USE;
