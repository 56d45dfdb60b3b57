#pragma once

#include "profile/profile.h"

/* Appends a traced run's call paths as a gzipped pprof file, one sample for each path with its self
 * values. Fails if that takes more than `max_size` bytes: pprof spells out every path in full. */
bool pprof_encode(const struct profile *profile, size_t max_size, struct buffer *out);
