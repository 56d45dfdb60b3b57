/* Groups the threads that have the same stack. Stacks are compared by function names, and by
 * their values if those were read. */
#pragma once

#include "dump/model.h"

struct stack_member {
    const struct process_dump *process;
    const struct thread_dump *thread;
};

struct unique_stack {
    VECTOR(struct stack_member) members; /* at least one, in the dump's order */
};

/* All zeroes is empty. It borrows from the dump. */
typedef VECTOR(struct unique_stack) unique_stack_list;

/* With `merge`, threads with the same stack share an entry, and the entry with the most threads
 * comes first, after one that crashed. Without it, each thread has an entry of its own, in the
 * dump's order. */
void unique_stacks_make(const struct dump *dump, bool merge, unique_stack_list *stacks);
void unique_stacks_deinit(unique_stack_list *stacks);

/* One frame of the stack. Its file and line are left out if they differ among the threads. */
struct frame unique_stack_frame(const struct unique_stack *stack, size_t index);

static inline const struct thread_dump *unique_stack_first(const struct unique_stack *stack)
{
    return stack->members.items[0].thread;
}
