#pragma once

#include "profile/profile.h"

/* Appends a traced run's call paths as a gzipped pprof file. Each path is one sample, whose values
 * leave out its callees. Fails if the file would take more than `max_size` bytes, which deep
 * recursion can cause: pprof spells out every path in full. */
bool pprof_encode(const struct profile *profile, size_t max_size, struct buffer *out);
