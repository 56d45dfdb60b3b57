/* What musl keeps around the word that a thread waits on. */
#pragma once

#include <sys/types.h>

#include "process/memory.h"

struct futex_wait {
    uint64_t address;
    bool is_private;
    bool inherits_priority; /* FUTEX_LOCK_PI, not FUTEX_WAIT */
    uint32_t expected;
};

struct musl_lock {
    uint64_t address;
    pid_t owner;       /* in the target's PID namespace; a mutex of the default type records none */
    bool is_abandoned; /* its owner has ended */
    bool has_readers;
};

/* Each fails unless the memory is exactly that of a lock with this thread waiting for it. */
bool musl_read_mutex(struct memory *memory, const struct futex_wait *wait, struct musl_lock *lock);
bool musl_read_rwlock(struct memory *memory, const struct futex_wait *wait, struct musl_lock *lock);

/* The id of the thread that is being joined, in the target's PID namespace; or 0. */
pid_t musl_joined_thread(struct memory *memory, const struct futex_wait *wait);
