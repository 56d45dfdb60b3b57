/* Comparing like with like. A side that holds more runs of a slow path has a higher average, though
 * no code has changed. So each path is compared with itself, and weighs the same on both sides. */
#pragma once

#include "profile/tally.h"

/* Sets the diff's `paths`, all but their totals, and `mixes_differ` and `by_path`. Adds a note if
 * the mixes differ. */
void mix_choose(struct diff *diff);

/* Whether a path has the runs that a comparison with an interval needs. */
static inline bool mix_can_compare(const struct path_change *path)
{
    return path->runs[BEFORE] > 0 && path->runs[AFTER] > 0 &&
           path->runs[BEFORE] + path->runs[AFTER] > 2;
}
