/* Recognises the futex waits that are for a pthread mutex, a read-write lock or a join, and finds
 * the thread that they wait for.
 *
 * Any word can be a futex, so a mutex needs two pieces of evidence. First, the memory must be
 * exactly that of a locked mutex of glibc's or musl's. Second, the stack must show a function that
 * locks one. If the waiting code has no symbols, it is enough that the recorded owner is a live
 * thread. The same goes for a read-write lock. */
#include <linux/futex.h>

#include "process/maps.h"
#include "process/wait/musl.h"
#include "process/wait/parts.h"

/* pthread_mutex_t in a 64-bit glibc. Static initializers make it part of the ABI. */
struct mutex {
    uint32_t word;  /* the futex */
    uint32_t depth; /* of a recursive one */
    int32_t owner;
    uint32_t users;
    uint32_t kind;
    uint32_t spins;
    uint64_t robust_list[2];
};

/* The start of pthread_rwlock_t in glibc 2.25 and later. */
struct rwlock {
    uint32_t readers; /* their number, above the flags below */
    uint32_t writers;
    uint32_t phase_futex, writers_futex; /* each 0 or 1, plus 2 if it is waited on */
    uint32_t unused[2];
    int32_t writer;
    uint32_t shared;
};

enum { RWLOCK_WRITE_PHASE = 1, RWLOCK_HAS_WRITER = 2 };

enum {
    KIND_TYPE = 3,
    TYPE_RECURSIVE = 1,
    KIND_ROBUST = 16,
    KIND_INHERITS_PRIORITY = 32,
    KIND_PROTECTS_PRIORITY = 64,
    KIND_SHARED = 128,
    KIND_ELISION = 256 | 512,
    KIND_ALL = KIND_TYPE | KIND_ROBUST | KIND_INHERITS_PRIORITY | KIND_PROTECTS_PRIORITY |
               KIND_SHARED | KIND_ELISION,

    WORD_CONTENDED = 2,
    WORD_BELOW_CEILING = (1 << 19) - 1, /* the bits below a mutex's priority ceiling */
    LARGEST_STATE = 3,                  /* the most that glibc's other locks wait on */
    FUTEX_LOCK_PI_MONOTONIC = 13,       /* FUTEX_LOCK_PI2, which older headers lack */
};

enum caller { CALLER_UNKNOWN, CALLER_MUTEX, CALLER_RWLOCK, CALLER_JOIN, CALLER_OTHER };

struct futex_call {
    uint64_t address;
    int command;
    bool is_private;
    uint32_t expected;
    enum caller caller;
};

static bool is_futex_wrapper(struct str function)
{
    static const struct str parts[] = {
        STR_INIT("futex_"),      STR_INIT("lll_"),       STR_INIT("syscall_cancel"), /* glibc's */
        STR_INIT("__futex"),     STR_INIT("syscall_cp"), STR_INIT("__cp_"),
        STR_INIT("__timedwait"),
    };
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        if (str_contains(function, parts[i]))
            return true;
    return !function.size;
}

static enum caller find_caller(const struct waiting_thread *thread)
{
    for (size_t i = 0; i < thread->function_count; i++) {
        struct str function = thread->functions[i];
        if (is_futex_wrapper(function))
            continue;
        if (str_contains(function, STR("pthread_mutex_")))
            return CALLER_MUTEX;
        if (str_contains(function, STR("pthread_rwlock_")))
            return CALLER_RWLOCK;
        if (str_contains(function, STR("pthread_")) && str_contains(function, STR("join")))
            return CALLER_JOIN;
        /* glibc's exported functions tail-call nameless ones, which hides the real caller. */
        return i > 0 && !thread->functions[i - 1].size ? CALLER_UNKNOWN : CALLER_OTHER;
    }
    return CALLER_UNKNOWN;
}

static bool is_plain_wait(const struct futex_call *call)
{
    return call->command == FUTEX_WAIT || call->command == FUTEX_WAIT_BITSET;
}

/* The id of the mutex's owner, in the target's PID namespace. 0 if the memory is not a locked mutex
 * that `call` could be waiting on. */
static pid_t mutex_owner(const struct futex_call *call, const struct mutex *mutex)
{
    if (mutex->kind & ~(uint32_t)KIND_ALL)
        return 0;
    /* These two kinds keep the owner in the futex itself, by a rule of the kernel's. */
    pid_t in_word = (pid_t)(mutex->word & FUTEX_TID_MASK);
    if (mutex->kind & KIND_INHERITS_PRIORITY)
        return call->command == FUTEX_LOCK_PI || call->command == FUTEX_LOCK_PI_MONOTONIC ? in_word
                                                                                          : 0;
    if (!is_plain_wait(call) || call->expected != mutex->word)
        return 0;
    if (mutex->kind & KIND_ROBUST)
        return (mutex->word & FUTEX_WAITERS) && mutex->depth && mutex->robust_list[1] ? in_word : 0;

    bool protects = mutex->kind & KIND_PROTECTS_PRIORITY;
    bool counts_depth = protects || (mutex->kind & KIND_TYPE) == TYPE_RECURSIVE;
    bool fits = (protects ? mutex->word & WORD_BELOW_CEILING : mutex->word) == WORD_CONTENDED &&
                (mutex->depth > 0) == counts_depth && mutex->users > 0 &&
                call->is_private == !(mutex->kind & KIND_SHARED) && !mutex->robust_list[0] &&
                !mutex->robust_list[1];
    return fits && mutex->owner > 0 ? mutex->owner : 0;
}

static bool maps_same_memory(const struct maps *maps, const struct mapping *shared)
{
    vector_each (mapping, &maps->mappings)
        if (mapping->inode == shared->inode && mapping->device == shared->device)
            return true;
    return false;
}

/* Whether thread `tid` maps the shared memory at `address` too. If not, the owner's id was reused,
 * or the mutex is a copy made by fork. */
static bool shares_memory(const struct wait_query *query, uint64_t address, pid_t tid)
{
    uint64_t question[] = {(uint64_t)query->thread->pid, address, (uint64_t)tid};
    uint64_t key = hash_bytes(question, sizeof question);
    uint32_t known = id_map_get(&query->reader->shared_mutexes, key);
    if (known != NO_ID)
        return known;
    struct maps ours = {0}, theirs = {0};
    struct error *error = maps_read(query->thread->tid, &ours);
    if (!error)
        error = maps_read(tid, &theirs);
    const struct mapping *mapping = error ? NULL : maps_find(&ours, address);
    bool shares = mapping && mapping->inode && maps_same_memory(&theirs, mapping);
    error_free(error);
    maps_deinit(&ours);
    maps_deinit(&theirs);
    id_map_set(&query->reader->shared_mutexes, key, shares);
    return shares;
}

/* With a core file there is no /proc to check an id in, so it is accepted only if the stack shows a
 * mutex or a join. */
static struct thread_id find_sibling(const struct wait_query *query, const struct futex_call *call,
                                     pid_t inner_tid)
{
    if (query->thread->live)
        return wait_find_sibling(query, inner_tid);
    if (call->caller == CALLER_UNKNOWN)
        return (struct thread_id){0};
    return (struct thread_id){query->thread->pid, inner_tid};
}

static struct thread_id find_owner(const struct wait_query *query, const struct futex_call *call,
                                   pid_t owner)
{
    struct thread_id found = find_sibling(query, call, owner);
    if (found.tid || call->is_private || !query->thread->live)
        return found;
    found = wait_find_thread(query, owner);
    return found.tid && shares_memory(query, call->address, found.tid) ? found
                                                                       : (struct thread_id){0};
}

static struct str variable_at(const struct wait_query *query, uint64_t address)
{
    const struct waiting_thread *thread = query->thread;
    return thread->name_variable ? thread->name_variable(thread->context, address) : STR("");
}

static void set_lock(const struct wait_query *query, const char *kind, uint64_t address,
                     struct thread_id holder, const char *remark)
{
    struct str name = variable_at(query, address);
    if (!name.size)
        name = arena_printf(query->arena, "0x%jx", (uintmax_t)address);
    query->wait->object = arena_printf(query->arena, "%s %.*s%s", kind, STR_ARG(name), remark);
    query->wait->address = address;
    query->wait->holder = holder.tid;
    query->wait->holder_pid = holder.pid;
}

static const char abandoned_remark[] = ", left locked by a thread that is gone";

static bool set_owned_mutex(const struct wait_query *query, const struct futex_call *call,
                            uint64_t address, pid_t owner)
{
    struct thread_id holder = find_owner(query, call, owner);
    if (!holder.tid && call->caller != CALLER_MUTEX)
        return false;
    bool abandoned = !holder.tid && call->is_private;
    set_lock(query, "mutex", address, holder, abandoned ? abandoned_remark : "");
    return true;
}

static bool wait_on_mutex(const struct wait_query *query, const struct futex_call *call)
{
    struct mutex mutex;
    if (!memory_read(query->thread->memory, call->address, sizeof mutex, &mutex))
        return false;
    pid_t owner = mutex_owner(call, &mutex);
    return owner && set_owned_mutex(query, call, call->address, owner);
}

/* Whether this is a read-write lock that a writer holds or wants: nobody waits for any other. */
static bool is_contended_rwlock(const struct futex_call *call, const struct rwlock *lock)
{
    return (lock->readers & RWLOCK_HAS_WRITER) && (lock->writers_futex & 1) &&
           lock->writers_futex <= LARGEST_STATE && lock->phase_futex <= LARGEST_STATE &&
           (lock->phase_futex & 1) == (lock->readers & RWLOCK_WRITE_PHASE) && !lock->unused[0] &&
           !lock->unused[1] && lock->shared == !call->is_private &&
           (lock->writer > 0) == (lock->readers & RWLOCK_WRITE_PHASE);
}

/* A thread waits on one of three words of the lock. Readers leave no record of who they are. */
static bool wait_on_rwlock(const struct wait_query *query, const struct futex_call *call)
{
    static const size_t words[] = {offsetof(struct rwlock, phase_futex),
                                   offsetof(struct rwlock, writers_futex),
                                   offsetof(struct rwlock, readers)};
    for (size_t i = 0; is_plain_wait(call) && i < ARRAY_SIZE(words); i++) {
        uint64_t address = call->address - words[i];
        struct rwlock lock;
        if (address % sizeof(uint64_t) ||
            !memory_read(query->thread->memory, address, sizeof lock, &lock) ||
            !is_contended_rwlock(call, &lock))
            continue;
        struct thread_id holder =
            lock.writer ? find_owner(query, call, lock.writer) : (struct thread_id){0};
        if (!holder.tid && call->caller != CALLER_RWLOCK)
            continue;
        set_lock(query, "rwlock", address, holder, lock.writer ? "" : ", held by readers");
        return true;
    }
    return false;
}

/* The address lets threads that wait for the same thing be seen together. */
static void wait_on_address(const struct wait_query *query, uint64_t address)
{
    struct str name = variable_at(query, address);
    query->wait->address = address;
    query->wait->object = arena_printf(query->arena, "0x%jx%s%.*s%s", (uintmax_t)address,
                                       name.size ? " (" : "", STR_ARG(name), name.size ? ")" : "");
}

static bool set_awaited(const struct wait_query *query, const struct futex_call *call,
                        pid_t inner_tid)
{
    pid_t tid = find_sibling(query, call, inner_tid).tid;
    if (!tid || tid == query->thread->tid)
        return false;
    query->wait->object = arena_printf(query->arena, "thread %d", tid);
    query->wait->awaited = tid;
    return true;
}

static bool wait_in_musl(const struct wait_query *query, const struct futex_call *call)
{
    const struct futex_wait wait = {call->address, call->is_private, call->command == FUTEX_LOCK_PI,
                                    call->expected};
    const struct thread_id nobody = {0};
    struct memory *memory = query->thread->memory;
    struct musl_lock lock;
    if (call->caller == CALLER_OTHER || (call->command != FUTEX_WAIT && !wait.inherits_priority))
        return false;
    if (call->caller == CALLER_RWLOCK) {
        if (!musl_read_rwlock(memory, &wait, &lock))
            return false;
        set_lock(query, "rwlock", lock.address, nobody,
                 lock.has_readers ? ", held by readers" : ", held by a writer");
        return true;
    }
    if (call->caller == CALLER_JOIN || !musl_read_mutex(memory, &wait, &lock)) {
        pid_t joined = call->caller == CALLER_MUTEX ? 0 : musl_joined_thread(memory, &wait);
        return joined && set_awaited(query, call, joined);
    }
    if (lock.owner)
        return set_owned_mutex(query, call, lock.address, lock.owner);
    if (call->caller == CALLER_MUTEX)
        set_lock(query, "mutex", lock.address, nobody, lock.is_abandoned ? abandoned_remark : "");
    return call->caller == CALLER_MUTEX;
}

/* A join waits on the word that holds the other thread's id until the kernel clears it. */
static void wait_on_thread(const struct wait_query *query, const struct futex_call *call)
{
    if (is_plain_wait(call) && !call->is_private && call->expected > LARGEST_STATE &&
        call->expected <= FUTEX_TID_MASK)
        set_awaited(query, call, (pid_t)call->expected);
}

void wait_in_futex(const struct wait_query *query)
{
    int operation = (int)query->arguments[1];
    const struct futex_call call = {
        .address = query->arguments[0],
        .command = operation & FUTEX_CMD_MASK,
        .is_private = operation & FUTEX_PRIVATE_FLAG,
        .expected = (uint32_t)query->arguments[2],
        .caller = find_caller(query->thread),
    };
    query->wait->times_out = query->arguments[3] != 0;
    bool unknown = call.caller == CALLER_UNKNOWN;
    if ((unknown || call.caller == CALLER_MUTEX) && wait_on_mutex(query, &call))
        return;
    if ((unknown || call.caller == CALLER_RWLOCK) && wait_on_rwlock(query, &call))
        return;
    if (wait_in_musl(query, &call))
        return;
    if (unknown || call.caller == CALLER_JOIN)
        wait_on_thread(query, &call);
    if (!query->wait->awaited)
        wait_on_address(query, call.address);
}
