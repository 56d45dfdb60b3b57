/* Staying alive for as long as a child does, since its profile comes only when it ends. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Makes the processes that outlive their parents our children. Call it before starting any. */
void supervise_adopt_orphans(void);

/* Waits for the child, and returns its status as waitpid gives it. Meanwhile the signals that end
 * or steer a worker are sent on to it, however many come. Afterwards they are ignored. */
int supervise_child(pid_t pid);

/* Gives adopted processes a few seconds to end, and returns whether all did. */
bool supervise_await_orphans(void);
