#pragma once

#include "profile/profile.h"

/* Appends a run's call paths as a gzipped pprof file.
 *
 * In a trace, each path is one sample, whose values leave out its callees. In a sampled run, each
 * series of equal stacks is one sample, and its label `time` says when the first was taken, in
 * nanoseconds from the start. In a profile of allocations, each path that allocated is one sample.
 *
 * Fails if the file would take more than `max_size` bytes, or 1 GB before compression. Deep
 * recursion can cause that: pprof spells out every path in full. */
bool pprof_encode(const struct profile *profile, size_t max_size, struct buffer *out);
