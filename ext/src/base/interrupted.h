/* What a thread was doing when a signal came. `context` is the handler's third argument, and may be
 * NULL. On a CPU other than x86-64 and AArch64, each answer is the cautious one. */
#pragma once

#include <stdbool.h>

/* Call once before the others, outside any signal handler. Later calls cost nothing. */
void interrupted_prepare(void);

/* Whether it was in a system call that was waiting, and that now fails with EINTR. */
bool interrupted_a_wait(const void *context);
/* Whether it was returning from a system call that succeeded with 0, as kill() does. */
bool interrupted_a_system_call(const void *context);
/* Whether it was in this extension, or in the library that has malloc(). */
bool interrupted_own_work(const void *context);
