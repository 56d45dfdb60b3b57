/* Where inspecting a live process asks for PHP's frames. */
#pragma once

#include "inspect/process.h"
#include "inspect/thread_stack.h"

/* Has the capture read the thread's PHP stack too, if it has one, into `thread->php_stack`. */
void php_frames_add_to_capture(struct process *process, struct thread *thread,
                               struct capture *capture);

/* Reads the PHP stack of a thread that may be running, with no native frames. */
void php_frames_read_moving(struct process *process, struct thread *thread,
                            struct thread_stack *stack);

/* As `take_stack`, where only PHP's frames are wanted. It never stops the thread. */
bool php_frames_take_alone(struct process *process, struct thread *thread, bool only_running,
                           struct thread_stack *stack);
