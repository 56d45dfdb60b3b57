/* A trace with a timeline, as `xhstack run` reads it. It is not pprof, which spells out every whole
 * stack: for a deep program that takes longer than the tracing itself.
 *
 * After the line "xhprof calls 1" all is varints. A text is its length and its bytes. Times are
 * nanoseconds, and those of calls count from the run's start.
 *
 *   flags, start since 1970, duration, process id, threshold, whether the timeline was full
 *   number of functions; for each: name, file, line
 *   number of paths; for each, parents first: parent (from 1, or 0 for none), function (from 0),
 *       calls, wall time, and as the flags ask CPU time, memory and peak, all with its callees'
 *   number of calls; for each, as they ended: path (from 1), end, length, memory in use at its
 *       start and at its end */
#pragma once

#include "profile/profile.h"

void calls_encode(const struct profile *profile, struct buffer *out);
