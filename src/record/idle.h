#pragma once

#include "inspect/thread_stack.h"

/* Whether a named stack is of a thread that waits for new work, as against one that is held up in
 * its work by a lock, a disk, a peer or a sleep. In doubt it is not idle, and PHP in a request
 * never is. Only names from symbol tables count, so inlined frames never change the verdict. */
bool thread_stack_is_idle(const struct thread_stack *stack);
