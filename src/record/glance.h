/* Spares the stacks of a PHP worker that can't be in a slow request yet. A glance at PHP's globals
 * shows that, for a twentieth of what a stack costs. */
#pragma once

#include "inspect/thread_stack.h"

/* One thread's. All zeroes spares nothing. */
struct glance {
    bool was_spared; /* since its last stack */

    /* Private. */
    bool serves_requests, is_calm;
};

/* Call it with each stack that is taken. */
void glance_note_stack(struct glance *glance, const struct thread_stack *stack, int64_t period_ns);

/* Whether this round needs no stack: the worker is between requests, or in one that began less than
 * a period ago, and its last stack showed the same. */
bool glance_spares_stack(struct glance *glance, struct php_process *php, pid_t tid,
                         int64_t period_ns);

/* The time that a new stack stands for starts here, on the monotonic clock. That is its request's
 * start, if the rounds since then were spared. */
int64_t glance_stack_start(const struct glance *glance, const struct thread_stack *stack,
                           int64_t period_ns);
