/* One thread's stack at one instant, from any source, and its names. */
#pragma once

#include "inspect/inspect.h"
#include "process/probe.h"
#include "unwind/unwind.h"

typedef VECTOR(struct frame) frame_list;

/* All zeroes is ready to be filled, again and again. */
struct thread_stack {
    struct address_space *space;
    struct native_stack native;
    struct php_stack php;
    const char *cut_reason; /* NULL for a whole stack */

    bool running;
    struct blocked_call call;
    uint64_t thread_pointer; /* 0 if unknown */
    bool settled;            /* it was blocked, and this stack stands as long as `activity` does */
    struct activity activity;

    frame_list frames; /* from `thread_stack_name`: leaf first, borrowed until the next stack */

    /* Private. */
    VECTOR(uint64_t) addresses;
    mixed_stack mixed;
};

void thread_stack_deinit(struct thread_stack *stack);

/* Empties it for a stack in `space`. */
void thread_stack_reset(struct thread_stack *stack, struct address_space *space);

/* Fills `native`, and says in `cut_reason` why it stops short of the root, if it does. */
void thread_stack_unwind(struct thread_stack *stack, const struct registers *registers,
                         struct memory *memory);

/* Takes in the PHP stack of the same instant. */
void thread_stack_add_php(struct thread_stack *stack, const struct php_stack *php);

/* Fills `frames`. It may open files, so no thread should be stopped. */
void thread_stack_name(struct thread_stack *stack, const struct inspect_options *options);
