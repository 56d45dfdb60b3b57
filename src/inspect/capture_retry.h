/* The steps that looking at one thread and freezing them all have in common. */
#pragma once

#include "inspect/process.h"

/* Enough for new code, an alternate stack and two widenings. */
enum { MOST_ATTEMPTS = 5 };

/* A request that also reads PHP's stack into `process->php_stack`, if the thread has one. */
struct capture attempt_prepare(struct process *process, struct thread *thread,
                               struct snapshot *snapshot);

/* Finds what was missing or out of date when `stack` was unwound from the snapshot, and mends it.
 * Returns whether another capture would give a better stack. */
bool attempt_fell_short(struct process *process, struct thread *thread,
                        const struct snapshot *snapshot, const struct native_stack *stack);
