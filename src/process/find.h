/* Finding processes by name or by cgroup. Neither finds us, a kernel thread or a zombie. */
#pragma once

#include "process/task.h"

/* Appends the processes that go by `name`: as ps shows it, as their program's file is called, or as
 * their command line starts. A name with a slash is a program's path. Fails if there is none. */
struct error *find_processes_by_name(const char *name, pid_list *pids) MUST_USE;

/* Appends the processes in a cgroup and in those below it. `path` is its folder, or its name as
 * /proc/PID/cgroup gives it. Fails if there is none. */
struct error *find_processes_in_cgroup(const char *path, pid_list *pids) MUST_USE;
