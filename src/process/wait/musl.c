#include "process/wait/musl.h"

#include <errno.h>
#include <linux/futex.h>

#include "base/alloc.h"

/* pthread_mutex_t and the start of pthread_rwlock_t, on 64-bit CPUs. */
struct mutex {
    uint32_t type;
    uint32_t word; /* the futex */
    int32_t waiters;
    uint32_t unused[2];
    int32_t depth;
    uint64_t owners_list[2];
};

struct rwlock {
    uint32_t word; /* the number of readers, or WRITER; and FUTEX_WAITERS */
    int32_t waiters;
    uint32_t shared;
};

enum { TYPE_RECORDS_OWNER = 15, TYPE_INHERITS_PRIORITY = 8, SHARED = 128, WRITER = INT32_MAX };

bool musl_read_mutex(struct memory *memory, const struct futex_wait *wait, struct musl_lock *lock)
{
    struct mutex mutex;
    *lock = (struct musl_lock){.address = wait->address - offsetof(struct mutex, word)};
    if (lock->address % _Alignof(struct mutex) ||
        !memory_read(memory, lock->address, sizeof mutex, &mutex) ||
        (mutex.type & ~(uint32_t)(TYPE_RECORDS_OWNER | SHARED)) || mutex.unused[0] ||
        mutex.unused[1] || wait->is_private != !(mutex.type & SHARED) ||
        wait->inherits_priority != !!(mutex.type & TYPE_INHERITS_PRIORITY))
        return false;
    if (!wait->inherits_priority &&
        (mutex.waiters <= 0 || mutex.word != wait->expected || !(mutex.word & FUTEX_WAITERS)))
        return false;
    if (!(mutex.type & TYPE_RECORDS_OWNER))
        return mutex.word == (FUTEX_WAITERS | EBUSY) && !mutex.owners_list[0];
    lock->owner = (pid_t)(mutex.word & FUTEX_TID_MASK);
    lock->is_abandoned = !lock->owner && (mutex.word & FUTEX_OWNER_DIED);
    return lock->is_abandoned || (lock->owner && mutex.owners_list[0] && mutex.owners_list[1]);
}

bool musl_read_rwlock(struct memory *memory, const struct futex_wait *wait, struct musl_lock *lock)
{
    struct rwlock rwlock;
    if (wait->inherits_priority || !memory_read(memory, wait->address, sizeof rwlock, &rwlock))
        return false;
    *lock = (struct musl_lock){wait->address, .has_readers = (rwlock.word & WRITER) != WRITER};
    return (wait->expected & FUTEX_WAITERS) && (rwlock.word & WRITER) && rwlock.waiters > 0 &&
           rwlock.shared == (wait->is_private ? 0 : SHARED);
}

/* A join waits on the state in the other thread's descriptor, which comes just after its id and its
 * errno. The descriptor begins with its own address, at a distance that varies with the CPU and the
 * version. */
pid_t musl_joined_thread(struct memory *memory, const struct futex_wait *wait)
{
    enum { EXITING = 1, JOINABLE = 2 };
    struct {
        uint64_t words[7];
        int32_t tid, error;
    } before;
    uint64_t start = wait->address - sizeof before;
    if (!wait->is_private || (wait->expected != EXITING && wait->expected != JOINABLE) ||
        !memory_read(memory, start, sizeof before, &before) || before.tid <= 0)
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(before.words) / 2 + 1; i++)
        if (before.words[i] == start + i * sizeof *before.words)
            return before.tid;
    return 0;
}
