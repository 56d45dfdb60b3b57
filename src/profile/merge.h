/* Adding profiles together. */
#pragma once

#include "profile/profile.h"

/* Adds `part` to `sum`, which may be a profile with no metrics yet. Profiles whose units don't
 * match are refused, and `sum` is then unchanged. */
struct error *profile_merge(struct profile *sum, const struct profile *part) MUST_USE;
