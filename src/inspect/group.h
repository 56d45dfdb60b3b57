/* The processes being inspected: those that were named and, if asked, their descendants. */
#pragma once

#include "inspect/process.h"

struct refusal {
    pid_t pid;
    unsigned count;
};

/* It must not move. */
struct group {
    struct inspector inspector;
    VECTOR(struct process *) processes;
    bool follows_children;
    uint64_t adopted_children;
    uint64_t unreadable_children; /* so far; warnings name the first few */

    /* Private. */
    VECTOR(struct refusal) refusals;
    pid_t newest_id;
    unsigned searches_owed;
    int64_t last_search_ns, next_search_ns;
};

void group_init(struct group *group, const struct inspect_options *options, bool follows_children,
                struct warnings *warnings);
void group_deinit(struct group *group);

/* Adding a process again does nothing. If stops are asked for, one that is traced is refused. */
struct error *group_add(struct group *group, pid_t pid) MUST_USE;

/* Begins a round: drops what has ended, and finds what was born. */
void group_update(struct group *group);

/* Whether PHP's stack can be read in any of the processes. */
bool group_has_php(const struct group *group);
