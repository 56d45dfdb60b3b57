/* Finds a program again after it has restarted under a new process id. */
#pragma once

#include "base/buffer.h"
#include "process/task.h"

/* One program, through its lives. */
struct followed {
    pid_t pid;            /* 0 between two lives */
    const char *pid_file; /* says which process it is; without one, its identity does */

    /* Private. Times are in clock ticks since boot, as /proc has them. */
    struct buffer identity;
    uint64_t started;
    uint64_t earliest_heir; /* what started before is a twin, and no successor */
};

typedef VECTOR(struct followed) followed_list;

void followed_list_deinit(followed_list *list);

/* Follows a running process. Its successor is one that starts as it ends, or later, with the same
 * executable, command line, working folder, user, cgroup and container. */
void follow_process(followed_list *list, pid_t pid);

/* Follows whichever process the file names, from the next check on. `path` is borrowed. */
void follow_pid_file(followed_list *list, const char *path);

enum life_event { LIFE_GOES_ON, LIFE_ENDED, LIFE_BEGAN };

/* Looks at `one` of the list, and updates its `pid`. Call it a few times a second. */
enum life_event followed_check(const followed_list *list, struct followed *one);
