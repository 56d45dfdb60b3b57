/* The stacks for a format that gives each stack one weight, such as folded stacks or speedscope. */
#pragma once

#include "formats/io/interface.h"

/* The profile as stacks, for a format that shows one value as a width, which can't be negative.
 * Warns if any stack's value is: the writer leaves out every stack that isn't positive.
 * Initialises `tree`, also on failure. */
struct error *weighted_stacks_of(const struct profile *profile, const struct write_options *options,
                                 struct profile *tree, size_t *metric) MUST_USE;
