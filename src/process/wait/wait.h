/* What a blocked thread waits for, and who holds it. Nothing here stops or changes the target,
 * and whatever the evidence doesn't prove is left empty. */
#pragma once

#include <sys/types.h>

#include "arch/arch.h"
#include "base/arena.h"
#include "process/memory.h"

enum { MOST_PEERS = 64 };

/* The strings hold bytes from the target: escape them before printing. */
struct wait {
    struct str syscall; /* "flock"; empty when not in one */
    struct str path;    /* the file or named pipe */
    struct str object;  /* anything else, in words: "pipe 4711", "mutex 0x55d0c1a3b2c0",
                           "tcp 127.0.0.1:41822 -> 127.0.0.1:3306", "child 812" */
    pid_t holder; /* the process that holds the file lock, or the thread that holds the mutex, by
                     its id in xhstack's PID namespace; 0 if unknown */
    pid_t holder_pid; /* the process that `holder` is, or belongs to */
    pid_t awaited;    /* the thread or child whose end it waits for; 0 for none, or any */
    bool times_out;   /* the wait ends by itself, so it is no part of a deadlock */
    uint64_t address; /* of the lock or futex; 0 for none */

    /* The processes at the other end of a pipe or socket, by id: the first MOST_PEERS. */
    const pid_t *peers;
    size_t peer_count;
    struct str peer_name; /* of the first */
    uint64_t queued;      /* bytes sent that the other end hasn't read; 0 also if unknown */
    bool needs_peer;      /* there is one peer, and nothing else can end the wait */
};

struct waiting_thread {
    pid_t pid, tid;
    const struct arch *arch;
    const struct blocked_call *call;
    struct memory *memory;
    /* The names of its innermost native frames, leaf first, empty where unknown: the evidence that
     * a futex is a pthread mutex. */
    const struct str *functions;
    size_t function_count;
    /* Optional: the name of the global variable at an address, or empty. */
    struct str (*name_variable)(void *context, uint64_t address);
    void *context;
    bool live; /* false for a core file, where /proc says nothing of it */
};

/* Caches the system's tables of locks, sockets and descriptors, so that one dump reads each only
 * once. */
struct wait_reader;

struct wait_reader *wait_reader_new(void);
void wait_reader_free(struct wait_reader *reader);

/* The strings are allocated in `arena`. */
void wait_read(struct wait_reader *reader, const struct waiting_thread *thread, struct arena *arena,
               struct wait *wait);
