/* Undoing what a stop does to a system call.
 *
 * The kernel restarts most calls that a stop interrupts, but a few fail with EINTR, though no
 * handler ran. Those can be given the result that makes the kernel restart them too. */
#pragma once

#include <stdbool.h>

#include "arch/arch.h"

/* Restart unless a signal handler runs; the call then fails with EINTR, as it would have. */
enum { RESULT_RESTART = -514 };

/* Whether a call with this result was woken before its time. */
bool call_was_interrupted(const struct blocked_call *call, int64_t result);

/* Whether it failed with EINTR and may be made again. That starts its timeout anew, so a call
 * that has one may only if it had `just_begun`. */
bool call_should_restart(const struct arch *arch, const struct blocked_call *call, int64_t result,
                         bool just_begun);
