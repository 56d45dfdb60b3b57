/* Unwinding a blocked thread with registers from an earlier stop.
 *
 * Code with frame pointers needs a register that /proc doesn't show. A thread that blocks at the
 * same place again is unwound with the registers that it had before, and the result is believed
 * only if every frame, down to the root, is then where and what it was. */
#pragma once

#include "capture/snapshot.h"
#include "unwind/unwind.h"

struct recalled_stack {
    struct registers registers;
    size_t frame_count;
    uint64_t fingerprint; /* of its frames */
    enum unwind_end end;
};

/* All zeroes is empty. */
struct recall {
    VECTOR(struct recalled_stack) stacks;
    size_t next_to_replace;
};

void recall_deinit(struct recall *recall);

void recall_remember(struct recall *recall, const struct registers *registers,
                     const struct native_stack *stack);

/* On failure `stack` holds what the snapshot's own registers give. */
bool recall_unwind(struct recall *recall, struct address_space *space, struct snapshot *snapshot,
                   struct native_stack *stack);
