/* What a stop does to a system call, and how to undo it.
 *
 * The kernel restarts most calls that a stop interrupts, but a few fail with EINTR, though no
 * handler ran. Those can be given the result that makes the kernel restart them too. */
#pragma once

#include <stdbool.h>

#include "arch/arch.h"

/* Whether a call with this result was woken before its time. */
bool call_was_interrupted(const struct blocked_call *call, int64_t result);

/* Whether it failed with EINTR and may be made again. That starts its timeout anew, so a call
 * that has one may only if it had `just_begun`. */
bool call_should_restart(const struct arch *arch, const struct blocked_call *call, int64_t result,
                         bool just_begun);

/* Whether a stop could make it fail for having a timeout. That of a socket can't be seen. */
bool call_may_have_timeout(const struct arch *arch, const struct blocked_call *call);

/* Whether a stop is known to make this blocked call fail, in a way that can't be undone. */
bool stop_would_fail_call(const struct arch *arch, const struct blocked_call *call);
