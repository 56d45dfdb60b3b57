/* Whether a process can be inspected, and if not, why and what to do about it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* `id` may be any thread's; `*pid` becomes its process's, and `*live_tid` a thread that hasn't
 * exited. The error's code is ESRCH if the process is gone. */
struct error *access_check(pid_t id, bool will_stop, pid_t *pid, pid_t *live_tid) MUST_USE;
