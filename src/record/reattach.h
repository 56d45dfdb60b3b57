/* Finds a program again after it has restarted under a new process id, and adds the new process to
 * a recorder. */
#pragma once

#include "record/recorder.h"

/* All zeroes follows nothing. Its members are private. */
struct reattacher {
    struct recorder *recorder;
    struct warnings *warnings;
    VECTOR(struct followed_program) programs;
};

/* `warnings` is told when a program ends, and when it is sampled again. */
void reattacher_init(struct reattacher *reattacher, struct recorder *recorder,
                     struct warnings *warnings);
void reattacher_deinit(struct reattacher *reattacher);

/* Follows a process that the recorder already has. Its successor is a process that starts as it
 * ends, or later, with the same executable, command line, working folder, user, cgroup and
 * container. */
void reattacher_follow_process(struct reattacher *reattacher, pid_t pid);

/* Follows whichever process the file names, starting now. `path` is borrowed. */
void reattacher_follow_pid_file(struct reattacher *reattacher, const char *path);

/* Notices the programs that have ended or started. Call it a few times a second. */
void reattacher_check(struct reattacher *reattacher);
