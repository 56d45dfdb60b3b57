/* On aarch64 the kernel forgets a thread's system call before it stops it, and a call that fails
 * with EINTR loses its first argument. These find the call again, and do nothing on other CPUs. */
#pragma once

#include "capture/capture.h"

/* Notes the call that the thread is in, just before it is stopped. */
void lost_call_expect(struct capture *capture);

/* Completes the snapshot's call and `result` from the code at the pc. */
void lost_call_find(struct capture *capture, int64_t *result);

/* Puts the first argument back into the snapshot's call. Fails unless the EINTR is surely not that
 * of a signal handler which is just returning, as that looks the same. */
bool lost_call_recover_argument(struct capture *capture);
