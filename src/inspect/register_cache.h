/* Unwinding a blocked thread with registers from an earlier stop.
 *
 * Code with frame pointers needs a register that /proc doesn't show. A thread that blocks at the
 * same place again is unwound with the registers that it had before, and the result is believed
 * only if every frame, down to the root, is then where and what it was.
 *
 * Nothing on the stack can confirm a link register, so that is used only while the thread is still
 * in the very call in which it was stopped. */
#pragma once

#include "capture/capture.h"
#include "inspect/thread_stack.h"

struct cached_stack {
    struct registers registers;
    struct blocked_call call;
    uint64_t switches; /* the thread's `activity` at the stop */
    size_t frame_count;
    uint64_t fingerprint; /* of its frames */
    enum unwind_end end;
};

/* All zeroes is empty. */
struct register_cache {
    VECTOR(struct cached_stack) stacks;
    size_t next_to_replace;
};

void register_cache_deinit(struct register_cache *cache);

void register_cache_remember(struct register_cache *cache, const struct capture *capture,
                             const struct native_stack *stack);

/* On failure `stack` holds what the snapshot's own registers give. */
bool register_cache_unwind(struct register_cache *cache, const struct capture *capture,
                           struct thread_stack *stack);
