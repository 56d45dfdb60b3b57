/* Adding profiles together. */
#pragma once

#include "profile/profile.h"

/* Adds `part` to `sum`, which may be a profile with no metrics yet. Profiles whose units don't
 * match are refused, and `sum` is then unchanged; after an overflow it is not to be shown.
 *
 * A tree and a graph add up to a graph. A metric that only one of them has is dropped, with a note,
 * and so is a fact on which they differ. */
struct error *profile_merge(struct profile *sum, const struct profile *part) MUST_USE;
