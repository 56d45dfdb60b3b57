/* Opening files whose paths a target chose. Only regular files are opened: opening a FIFO blocks,
 * and opening a device may do anything. */
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

/* Opens `path` for reading as thread `tid` sees it, or as we do if `tid` is 0.
 * Returns the descriptor, or -1 with errno set: EINVAL for what isn't a regular file. */
int target_file_open(pid_t tid, const char *path, struct stat *status);
