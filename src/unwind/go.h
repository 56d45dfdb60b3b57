/* Go's frames. A thread runs a goroutine on that goroutine's stack, and moves to a stack of its own
 * for the runtime's work, for C and for the vDSO. Only the frame pointer leads back from there. */
#pragma once

#include "symbols/code.h"
#include "unwind/walker.h"

/* What a walk carries from one of Go's frames to a later one. It starts as all zeroes. */
struct go_walk {
    uint64_t goroutine_sp; /* where C was called, once a callback from it has been passed */
    size_t next_in_chain;  /* once the walk has left the copy of the stack; else 0 */
};

/* Moves to the caller of the last frame in `stack`, which is in `code` and has a rule of the kind
 * RULE_GO. At a root it returns false with UNWIND_ROOT. */
bool go_step(const struct unwinder *unwinder, const struct code *code, const struct rule *rule,
             const struct native_stack *stack, struct go_walk *walk, struct walker *walker);

/* Whether a perf sample of Go ends at what a signal interrupted. Go preempts by signals, which are
 * handled in microseconds on a stack of their own. That is no reason to copy the thread by other
 * means from then on. */
bool go_is_under_signal(const struct unwinder *unwinder, const struct native_stack *stack);
