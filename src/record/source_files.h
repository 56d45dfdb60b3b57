/* Noting what a target's source files hold, so that a later change to one can be told. */
#pragma once

#include <sys/types.h>

#include "base/str.h"

/* Both see files as thread `tid` does, or as we do if it is 0. */

/* Since the epoch; 0 if unknown. */
int64_t file_written_ns(pid_t tid, struct str path);

/* As in profile/source_digest.h. `compiled_ns` is when the code that runs was made from the file,
 * or 0 if that is unknown. */
uint64_t source_file_digest(pid_t tid, struct str path, int64_t compiled_ns);
