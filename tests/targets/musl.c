/* For .ci/suites/musl.bats, which builds it with musl-gcc. Scenarios:
 *   waits   a thread for each way to wait in the C library; the main thread joins the first
 *   locks   a thread for each kind of lock, all of which the main thread holds
 *   ring    two threads in a deadlock
 *   work    goes once through much of the C library; `busy` does so for ever
 *   abort   fails an assertion */
#include <assert.h>
#include <math.h>
#include <poll.h>
#include <regex.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <time.h>

#include "target.h"

/* Threads. Each says where it was called from, as a record to check its stack against. */

#define RECORD_CALLER() \
    dprintf(STDOUT_FILENO, "%d %s %p\n", gettid(), __func__, __builtin_return_address(0))

struct job {
    const char *name;
    void (*run)(void *);
    void *argument;
};

FRAME void *run_job(void *pointer)
{
    const struct job *job = pointer;
    RECORD_CALLER();
    prctl(PR_SET_NAME, job->name);
    job->run(job->argument);
    KEEP_FRAME();
    return NULL;
}

static pthread_t start_job(const char *name, void (*run)(void *), void *argument)
{
    static struct job jobs[16];
    static size_t taken;
    struct job *job = &jobs[taken++];
    *job = (struct job){name, run, argument};
    return spawn(run_job, job);
}

#define WAITER(name, ...)                                   \
    FRAME void name(void *argument __attribute__((unused))) \
    {                                                       \
        RECORD_CALLER();                                    \
        __VA_ARGS__;                                        \
        KEEP_FRAME();                                       \
    }

static int silent_pipe(void)
{
    int ends[2];
    need(pipe(ends) == 0, "pipe");
    return ends[0];
}

static pthread_mutex_t *new_mutex(int type, int protocol, int robustness)
{
    static pthread_mutex_t pool[16];
    static _Atomic size_t taken;
    pthread_mutex_t *mutex = &pool[taken++];
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutex_init(mutex, &attributes);
    return mutex;
}

static pthread_mutex_t *locked(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

FRAME int compare_slowly(const void *a, const void *b)
{
    RECORD_CALLER();
    PARK();
    return a != b;
}

FRAME void initialise(void)
{
    RECORD_CALLER();
    PARK();
}

FRAME void on_signal(int number __attribute__((unused)))
{
    RECORD_CALLER();
    PARK();
}

static char line[80];
static sem_t semaphore;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_barrier_t barrier;

WAITER(in_sleep, sleep(LIFETIME_S))
WAITER(in_read, need(read(silent_pipe(), line, 1) > 0, "read"))
WAITER(in_fgets, need(fgets(line, sizeof line, fdopen(silent_pipe(), "r")), "fgets"))
WAITER(in_fscanf, need(fscanf(fdopen(silent_pipe(), "r"), "%9s", line) > 0, "fscanf"))
WAITER(in_dprintf, int ends[2]; need(pipe(ends) == 0, "pipe"); dprintf(ends[1], "%9999999d", 1))
WAITER(in_poll, poll(NULL, 0, -1))
WAITER(in_epoll, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1))
WAITER(in_semaphore, sem_wait(&semaphore))
WAITER(in_condition, pthread_cond_wait(&condition, locked(new_mutex(0, 0, 0))))
WAITER(in_barrier, pthread_barrier_wait(&barrier))
WAITER(in_qsort, qsort(line, sizeof line, 1, compare_slowly))
WAITER(in_once, pthread_once(&once, initialise))
WAITER(in_handler, raise(SIGUSR2))
WAITER(in_join, pthread_join(*(pthread_t *)argument, NULL))
WAITER(in_mutex, pthread_mutex_lock(argument))
WAITER(in_rwlock, pthread_rwlock_wrlock(argument))

#define START(run) start_job(#run, run, NULL)

FRAME void waits(void)
{
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal}, NULL);
    pthread_t first = START(in_sleep);
    START(in_read), START(in_fgets), START(in_fscanf), START(in_dprintf), START(in_poll);
    START(in_epoll), START(in_semaphore), START(in_condition), START(in_barrier);
    START(in_qsort), START(in_once), START(in_handler);
    in_join(&first);
}

FRAME void locks(void)
{
    static pthread_mutex_t big_lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
    static pthread_rwlock_t browsed = PTHREAD_RWLOCK_INITIALIZER;
    static pthread_t plain;
    plain = start_job("plain", in_mutex, locked(&big_lock));
    start_job("join", in_join, &plain);
    start_job("recursive", in_mutex, locked(locked(new_mutex(PTHREAD_MUTEX_RECURSIVE, 0, 0))));
    start_job("checking", in_mutex, locked(new_mutex(PTHREAD_MUTEX_ERRORCHECK, 0, 0)));
    start_job("inheriting", in_mutex, locked(new_mutex(0, PTHREAD_PRIO_INHERIT, 0)));
    start_job("robust", in_mutex, locked(new_mutex(0, 0, PTHREAD_MUTEX_ROBUST)));

    pthread_mutex_t *abandoned = new_mutex(PTHREAD_MUTEX_ERRORCHECK, 0, 0);
    pthread_join(start_job("leaver", in_mutex, abandoned), NULL);
    start_job("abandoned", in_mutex, abandoned);

    pthread_rwlock_wrlock(&written);
    start_job("written", in_rwlock, &written);
    pthread_rwlock_rdlock(&browsed);
    start_job("browsed", in_rwlock, &browsed);
    sem_init(&semaphore, 0, 0);
    START(in_semaphore), START(in_condition);
    PARK();
}

static pthread_mutex_t *links[2];

WAITER(in_ring, locked(links[0]); pthread_barrier_wait(&barrier); locked(links[1]))

FRAME void ring(void)
{
    links[0] = new_mutex(PTHREAD_MUTEX_ERRORCHECK, 0, 0);
    links[1] = locked(new_mutex(PTHREAD_MUTEX_RECURSIVE, 0, 0));
    pthread_barrier_init(&barrier, NULL, 2);
    START(in_ring);
    pthread_barrier_wait(&barrier);
    in_mutex(links[0]);
}

/* Work. */

FRAME int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

FRAME void work(void)
{
    char *texts[2];
    const size_t count = sizeof texts / sizeof *texts;
    for (size_t i = 0; i < count; i++)
        need(asprintf(&texts[i], "%g %zx %s", exp(-(double)i), i, "text") > 0, "asprintf");
    qsort(texts, count, sizeof *texts, compare_texts);

    regex_t pattern;
    need(regcomp(&pattern, "^-?[0-9.]+ (a|[0-7])", REG_EXTENDED) == 0, "regcomp");
    for (size_t i = 0; i < count; i++) {
        need(regexec(&pattern, texts[i], 0, NULL, 0) == 0, "regexec");
        need(fabs(strtod(texts[i], NULL)) <= 1 && sscanf(texts[i], "%9s", line) == 1, "parse");
        free(texts[i]);
    }
    regfree(&pattern);
    time_t now = time(NULL);
    need(strftime(line, sizeof line, "%F %T %a", gmtime(&now)) > 0, "strftime");
}

FRAME void busy(void)
{
    ready();
    while (forever)
        work();
}

FRAME void fails(void)
{
    assert(!forever);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"waits", waits}, {"locks", locks}, {"ring", ring}, {"work", work},
        {"busy", busy},   {"abort", fails}, {NULL, NULL},
    };
    RECORD_CALLER();
    int status = run_scenario(scenarios, argc, argv);
    KEEP_FRAME();
    return status;
}
