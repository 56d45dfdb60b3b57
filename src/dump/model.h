/* A dump: each thread of some processes at one moment, with its stack and what it waits for. */
#pragma once

#include "base/hash.h"
#include "inspect/inspect.h"
#include "process/wait/wait.h"

struct thread_dump {
    pid_t tid;
    struct str name;
    struct str title; /* its process's command line, if rewritten or unlike the first process's */
    char state;       /* as ps shows it; 0 in a core file */
    uint64_t thread_pointer; /* 0 if unknown */
    struct wait wait;
    bool deadlocked;
    bool leads_deadlock; /* it has the lowest id in its cycle */
    bool crashed;        /* it took the signal that ended a core file's process */
    bool runs_php, php_idle;
    struct php_request request;
    struct php_query query;
    struct php_memory memory;
    const struct frame *frames; /* leaf first */
    size_t frame_count;
    struct str cut_reason; /* why the stack stops short of its root; empty if it doesn't */
};

struct process_dump {
    pid_t pid;
    struct str command, executable;
    int signal;          /* in a core file, the signal that ended the process */
    pid_t signalled_tid; /* the thread that received that signal */
    bool has_signal_code, has_fault_address;
    int signal_code; /* as si_code */
    uint64_t fault_address;
    struct thread_dump *threads; /* one that crashed, then the main thread, then by age */
    size_t thread_count;
};

/* Owns all that it refers to. All zeroes is empty. */
struct dump {
    VECTOR(struct process_dump) processes;
    int64_t time_ns; /* since the epoch; 0 for a core file */
    struct arena arena;
    struct id_map process_places, thread_places; /* by tid: see `dump_index_threads` */
};

void dump_deinit(struct dump *dump);

/* Whom the thread waits for: the holder of a lock, a thread or child process that it expects to
 * end, or the only process at the other end of its pipe. 0 for nobody. */
static inline pid_t thread_waits_for(const struct thread_dump *thread)
{
    if (thread->wait.needs_peer)
        return thread->wait.peers[0];
    return thread->wait.holder ? thread->wait.holder : thread->wait.awaited;
}

/* Whether `thread_waits_for` means one thread, not a whole process. */
static inline bool waits_for_a_thread(const struct thread_dump *thread)
{
    return str_equal(thread->wait.syscall, STR("futex"));
}

/* Lets `dump_find_thread` do without a search. Call it again after adding threads. */
void dump_index_threads(struct dump *dump);

/* NULL if the thread isn't in the dump. Otherwise also sets `*process`, unless that is NULL. */
struct thread_dump *dump_find_thread(const struct dump *dump, pid_t tid,
                                     const struct process_dump **process);
