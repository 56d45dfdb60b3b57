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
