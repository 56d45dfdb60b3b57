/* What several writers need. */
#pragma once

#include "formats/format.h"

/* The profile as stacks, for a format that shows one value as a width, which can't be negative.
 * Warns if any stack's value is: the writer leaves out every stack that isn't positive.
 * Initialises `tree`, also on failure. */
struct error *stacks_with_widths(const struct profile *profile, const struct write_options *options,
                                 struct profile *tree, size_t *metric) MUST_USE;
