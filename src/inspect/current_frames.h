#pragma once

#include "process/maps_check.h"
#include "unwind/unwind.h"

/* How many frames, from the leaf on, are in files that are still mapped where `maps` has them.
 * `tid` is a live thread of the process. */
size_t count_current_frames(struct maps_check *check, pid_t tid, const struct maps *maps,
                            const struct native_stack *stack);
