/* Where inspecting a live process asks for PHP's frames. */
#pragma once

#include "inspect/process.h"
#include "inspect/thread_stack.h"

/* Has the capture read the thread's PHP stack too, if it has one, into `thread->php_stack`. */
void php_frames_add_to_capture(struct process *process, struct thread *thread,
                               struct capture *capture);

/* Whether the last capture caught PHP's stack half changed, as between two of the writes that push
 * a frame. */
static inline bool php_frames_failed(const struct thread *thread)
{
    return thread->php_stack.state == PHP_UNREADABLE;
}

/* Adds what that capture read. Frames of two instants are never joined: if the stack has no native
 * frames, PHP's are read now, and stand alone. */
void php_frames_add_to_stack(struct process *process, struct thread *thread,
                             struct thread_stack *stack);

/* As `take_stack`, where only PHP's frames are wanted. It never stops the thread. */
bool php_frames_take_alone(struct process *process, struct thread *thread, bool only_running,
                           struct thread_stack *stack);
