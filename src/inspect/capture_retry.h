/* Preparing a capture, and deciding whether to take it again. Taking one thread's stack and
 * freezing them all have these steps in common. */
#pragma once

#include "inspect/process.h"

/* Enough for new code, an alternate stack and two widenings. */
enum { MOST_CAPTURES = 5 };

/* A request for the thread's registers, its stack, and its PHP stack if it has one. */
struct capture capture_prepare(struct process *process, struct thread *thread,
                               struct snapshot *snapshot);

/* Finds what was missing or out of date when `stack` was unwound from the snapshot, and mends it.
 * Returns whether another capture would give a better stack. */
bool capture_fell_short(struct process *process, struct thread *thread,
                        const struct snapshot *snapshot, const struct native_stack *stack);
