#pragma once

#include "inspect/thread_stack.h"

/* Whether a named stack is of a thread that waits for work, as against one that is held up in
 * its work by a lock, a disk or a peer. PHP in a request is never idle. */
bool thread_stack_is_idle(const struct thread_stack *stack);
