/* Adding profiles together. */
#pragma once

#include "profile/profile.h"

/* Adds `part` to `sum`, which may be a profile with no metrics yet. If their units don't match, it
 * fails and leaves `sum` unchanged. If it fails because a sum overflowed, `sum` must not be shown.
 *
 * A tree and a graph add up to a graph. A metric that only one of them has is dropped, with a note.
 * A fact on which they differ is dropped too. */
struct error *profile_merge(struct profile *sum, const struct profile *part) MUST_USE;
