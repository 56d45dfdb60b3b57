/* One thread's stack at one instant, from any source, and its names. */
#pragma once

#include "capture/snapshot.h"
#include "inspect/inspect.h"
#include "process/probe.h"
#include "symbols/kernel.h"
#include "unwind/unwind.h"

typedef VECTOR(struct frame) frame_list;

/* All zeroes is ready to be filled, again and again. */
struct thread_stack {
    struct address_space *space;
    int64_t time_ns; /* on the monotonic clock */
    kernel_names kernel;
    struct native_stack native;
    struct php_stack php;
    const char *cut_reason; /* NULL for a whole stack */

    bool may_read_code; /* as in `struct unwinder` */

    bool running;
    char state; /* as ps shows it; 0 unless the thread has a `wanted_state` */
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

/* The same for a live thread, taking in all else that the snapshot says. */
void thread_stack_unwind_snapshot(struct thread_stack *stack, struct snapshot *snapshot,
                                  struct kernel_symbols *symbols);

/* For a thread whose memory the kernel was replacing in an exec, or freeing at its end. */
void thread_stack_without_memory(struct thread_stack *stack, const struct snapshot *snapshot,
                                 struct kernel_symbols *symbols);

/* Keeps only the first `current` native frames. Any others are in code that has been unloaded, and
 * would get the names of what replaced it. */
void thread_stack_cut_at_unloaded_code(struct thread_stack *stack, size_t current);

/* Takes in the PHP stack of the same instant. */
void thread_stack_add_php(struct thread_stack *stack, const struct php_stack *php);

/* Fills `frames`. It may open files, so no thread should be stopped. */
void thread_stack_name(struct thread_stack *stack, const struct inspect_options *options);
