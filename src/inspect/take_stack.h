/* Getting a live thread's stack in the way that disturbs it least. */
#pragma once

#include "inspect/process.h"
#include "inspect/thread_stack.h"

/* False if there is no stack to show: the thread has exited, has no user stack or, with
 * `only_running`, is blocked. The thread is running again when this returns. */
bool take_stack(struct process *process, struct thread *thread, bool only_running,
                struct thread_stack *stack);

/* If the options ask for it, copies all threads in one stop. They are running again when this
 * returns, and until `freeze_release`, `take_stack` uses those copies. */
void freeze(struct process *process);
void freeze_release(struct process *process);
