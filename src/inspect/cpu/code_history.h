/* The code that each process had mapped at the time of a perf sample.
 *
 * A sample is read some time after it was taken. By then its process may have replaced a library,
 * called exec, or ended. So the mappings are followed through the kernel's own records, which must
 * be given in order of time, between the samples. */
#pragma once

#include "base/hash.h"
#include "symbols/address_space.h"
#include "unwind/unwind.h"

/* Set `modules`, and leave the rest zero. */
struct code_history {
    struct module_cache *modules;

    /* Private. */
    VECTOR(struct followed_process) processes;
    struct id_map ids; /* by pid */
    size_t sweep_at;   /* this many processes */
};

void code_history_deinit(struct code_history *history);

bool code_history_follows(const struct code_history *history, pid_t pid);

/* Starts to follow a process, or says that some of its records may be missing. Either way its
 * mappings will be read from /proc, through its live thread `tid`. */
void code_history_resync(struct code_history *history, pid_t pid, pid_t tid);
void code_history_resync_all(struct code_history *history);

/* Does those readings, and forgets processes that have ended. Call it once a round. */
void code_history_maintain(struct code_history *history);

/* The records. Those of a process that isn't followed are ignored; a child is followed if its
 * parent is. */
void code_history_fork(struct code_history *history, pid_t parent, pid_t child, int64_t time_ns);
void code_history_exec(struct code_history *history, pid_t pid, int64_t time_ns);
void code_history_map(struct code_history *history, pid_t pid, const struct mapping *mapping,
                      int64_t time_ns);

/* The code of a followed process, for a sample of its thread `tid`. It lasts until the next call.
 */
struct address_space *code_history_at(struct code_history *history, pid_t pid, pid_t tid,
                                      int64_t time_ns);

/* How many of that sample's frames, from the leaf on, are certainly in the files that it names. */
size_t code_history_count_certain(struct code_history *history, pid_t pid,
                                  const struct native_stack *stack);
