/* Taking the digests of a target's source files, so that a report can tell that one has changed. */
#pragma once

#include "inspect/thread_stack.h"

/* Reads the file at `path`, which has a line of this frame, as thread `tid` sees it. Gives
 * DIGEST_UNKNOWN if it can't be read, and DIGEST_NONE_FITS if it is newer than the code that runs.
 */
uint64_t source_file_digest(pid_t tid, struct str path, const struct thread_stack *stack,
                            const struct frame *frame);
