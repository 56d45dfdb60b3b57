/* The kernel's own frames under a thread, as a source gives them. All zeroes is empty. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/vector.h"

struct kernel_stack {
    VECTOR(uint64_t) addresses; /* from a perf sample, leaf first */
    struct buffer text;         /* or else from /proc, which has named them */
};

void kernel_stack_deinit(struct kernel_stack *stack);
void kernel_stack_clear(struct kernel_stack *stack);

/* For a thread that is off the CPU. Leaves it empty on failure. */
void kernel_stack_read(pid_t pid, pid_t tid, struct kernel_stack *stack);

/* Whether we have the right to that. */
bool kernel_stack_is_readable(void);
