/* Running the user's own command, with our standard streams, and passing on how it ended. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns EXIT_DONE once the command has been exec'd. Otherwise it says why not, and returns what
 * a shell would: 127 if not found, else 126.
 *
 * From then on interrupts are caught, as by `cli_catch_interrupts`. One typed at the terminal also
 * reaches the command by itself; any other reaches only us, so we send it on. */
int child_start(char *const *argv, pid_t *pid);

bool child_has_ended(pid_t pid);

/* From a status as waitpid gives it: the exit status, or 128 plus the signal that ended it. */
int child_exit_status(int status);

/* Waits for it, and returns the same. */
int child_wait(pid_t pid);
