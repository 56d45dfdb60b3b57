/* What the kernel found by following a thread's frame pointer, as it took a perf sample. It checks
 * nothing, but it can reach stacks of which the sample has no copy. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct frame_chain {
    uint64_t first_record;    /* the frame pointer */
    VECTOR(uint64_t) returns; /* the return address in each frame record */
};
