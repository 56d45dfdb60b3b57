/* A dump: each thread of some processes at one moment, with its stack and what it waits for. */
#pragma once

#include "inspect/inspect.h"
#include "process/wait/wait.h"

struct thread_dump {
    pid_t tid;
    struct str name;
    char state;              /* as ps shows it; 0 in a core file */
    uint64_t thread_pointer; /* 0 if unknown */
    struct wait wait;
    bool deadlocked;
    bool runs_php, php_idle;
    struct php_request request;
    const struct frame *frames; /* leaf first */
    size_t frame_count;
    struct str cut_reason; /* why the stack stops short of its root; empty if it doesn't */
};

struct process_dump {
    pid_t pid;
    struct str command, executable;
    int signal;                  /* in a core file, the signal that ended the process */
    pid_t signalled_tid;         /* the thread that received that signal */
    struct thread_dump *threads; /* the main thread first, then by age */
    size_t thread_count;
};

/* Owns all that it refers to. All zeroes is empty. */
struct dump {
    VECTOR(struct process_dump) processes;
    int64_t time_ns; /* since the epoch; 0 for a core file */
    struct arena arena;
};

void dump_deinit(struct dump *dump);

/* Whom the thread waits for: the holder of a lock, or a thread or child process that it expects
 * to end. 0 for nobody. */
static inline pid_t thread_waits_for(const struct thread_dump *thread)
{
    return thread->wait.holder ? thread->wait.holder : thread->wait.awaited;
}

/* Whether `thread_waits_for` means one thread, not a whole process. */
static inline bool waits_for_a_thread(const struct thread_dump *thread)
{
    return str_equal(thread->wait.syscall, STR("futex"));
}

/* NULL if the thread isn't in the dump. Otherwise also sets `*process`, unless that is NULL. */
struct thread_dump *dump_find_thread(const struct dump *dump, pid_t tid,
                                     const struct process_dump **process);
