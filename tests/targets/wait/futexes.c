#include <linux/futex.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "waits.h"

static pthread_mutex_t *new_mutex(int type, int protocol, int robustness, int sharing)
{
    pthread_mutex_t *mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setpshared(&attributes, sharing);
    need(mutex != MAP_FAILED && pthread_mutex_init(mutex, &attributes) == 0, "pthread_mutex_init");
    return mutex;
}

static pthread_mutex_t *locked(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static void *lock(void *mutex)
{
    return locked(mutex);
}

static void *lock_in_time(void *mutex)
{
    pthread_mutex_timedlock(mutex, &(struct timespec){.tv_sec = time(NULL) + LIFETIME_S});
    return NULL;
}

static void *join(void *thread)
{
    pthread_join(*(pthread_t *)thread, NULL);
    return NULL;
}

static void *await_condition(void *mutex)
{
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    while (forever)
        pthread_cond_wait(&never, locked(mutex));
    return NULL;
}

static void *await_semaphore(void *semaphore)
{
    sem_wait(semaphore);
    return NULL;
}

static void *lock_stream(void *stream)
{
    flockfile(stream);
    return NULL;
}

/* A lock of the program's own, with a thread's id just where a mutex has its owner. */
static void *lock_look_alike(void *unused)
{
    static int words[10] = {2};
    words[2] = getpid();
    syscall(SYS_futex, words, FUTEX_WAIT_PRIVATE, 2, NULL);
    return unused;
}

void wait_on_futexes(void)
{
    spawn_named("normal", lock, locked(new_mutex(PTHREAD_MUTEX_NORMAL, 0, 0, 0)));
    spawn_named("recursive", lock, locked(locked(new_mutex(PTHREAD_MUTEX_RECURSIVE, 0, 0, 0))));
    spawn_named("checking", lock, locked(new_mutex(PTHREAD_MUTEX_ERRORCHECK, 0, 0, 0)));
    spawn_named("adaptive", lock, locked(new_mutex(PTHREAD_MUTEX_ADAPTIVE_NP, 0, 0, 0)));
    spawn_named("inheriting", lock, locked(new_mutex(0, PTHREAD_PRIO_INHERIT, 0, 0)));
    spawn_named("robust", lock, locked(new_mutex(0, 0, PTHREAD_MUTEX_ROBUST, 0)));
    static pthread_t timed;
    timed = spawn_named("timed", lock_in_time, locked(new_mutex(0, 0, 0, 0)));
    spawn_named("join", join, &timed);

    pthread_mutex_t *abandoned = new_mutex(0, 0, 0, 0);
    pthread_join(spawn(lock, abandoned), NULL);
    spawn_named("abandoned", lock, abandoned);

    static sem_t semaphore;
    sem_init(&semaphore, 0, 0);
    spawn_named("semaphore", await_semaphore, &semaphore);
    spawn_named("condition", await_condition, new_mutex(0, 0, 0, 0));
    flockfile(stdin);
    spawn_named("stream", lock_stream, stdin);
    spawn_named("look-alike", lock_look_alike, NULL);
    PARK();
}

void wait_on_shared_mutex(void)
{
    pthread_mutex_t *mutex = locked(new_mutex(0, 0, 0, PTHREAD_PROCESS_SHARED));
    pid_t child = fork();
    prctl(PR_SET_NAME, child ? "parent" : "child");
    become_target();
    if (child)
        waitpid(child, NULL, 0);
    else
        lock(mutex);
}

static pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER, shards[2];
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER, browsed = PTHREAD_RWLOCK_INITIALIZER;
static sem_t gate;

static void *lock_to_read(void *rwlock)
{
    pthread_rwlock_rdlock(rwlock);
    return NULL;
}

static void *lock_to_write(void *rwlock)
{
    pthread_rwlock_wrlock(rwlock);
    return NULL;
}

void wait_on_global_locks(void)
{
    spawn_named("mutex", lock, locked(&big_lock));
    spawn_named("shard", lock, locked(&shards[1]));
    lock_to_write(&written);
    spawn_named("reader", lock_to_read, &written);
    spawn_named("writer", lock_to_write, &written);
    lock_to_read(&browsed);
    spawn_named("after-readers", lock_to_write, &browsed);
    sem_init(&gate, 0, 0);
    spawn_named("gate-1", await_semaphore, &gate);
    spawn_named("gate-2", await_semaphore, &gate);
    PARK();
}

static pthread_mutex_t *links;
static pthread_barrier_t all_hold_theirs;

static void *link_up(void *index)
{
    lock(&links[(long)index]);
    pthread_barrier_wait(&all_hold_theirs);
    return lock(&links[(long)index - 1]);
}

static void start_chain(void)
{
    long count = wanted_threads();
    links = calloc((size_t)count + 1, sizeof(pthread_mutex_t));
    pthread_barrier_init(&all_hold_theirs, NULL, (unsigned)count + 1);
    lock(links);
    for (long i = 1; i <= count; i++)
        spawn_small(link_up, i);
    pthread_barrier_wait(&all_hold_theirs);
    ready();
}

void wait_in_chain(void)
{
    start_chain();
    PARK();
}

void wait_in_ring(void)
{
    start_chain();
    lock(&links[wanted_threads()]);
}
