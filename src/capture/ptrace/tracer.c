#include "capture/ptrace/tracer.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/ptrace/stop.h"

#define NUDGE_SIGNAL SIGURG
#define NUDGE_GAP_NS (5 * NS_PER_MS)

static void *serve(void *argument)
{
    struct tracer *tracer = argument;
    tracer->tid = gettid();
    /* Where it is allowed, don't lose the CPU to other work while a target stands waiting. */
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
    for (bool more = true; more;) {
        while (sem_wait(&tracer->work) != 0)
            continue;
        more = tracer->count > 0 && stop_and_copy(tracer->captures, tracer->count);
        tracer->retiring = !more;
        sem_post(&tracer->done);
    }
    return NULL;
}

static bool start(struct tracer *tracer)
{
    sigaction(NUDGE_SIGNAL, &(struct sigaction){.sa_handler = stop_on_nudge}, NULL);
    sem_init(&tracer->work, 0, 0);
    sem_init(&tracer->done, 0, 0);

    sigset_t blocked, own;
    sigfillset(&blocked);
    sigdelset(&blocked, NUDGE_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &blocked, &own);
    tracer->started = pthread_create(&tracer->thread, NULL, serve, tracer) == 0;
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    return tracer->started;
}

static void bury(struct tracer *tracer)
{
    pthread_join(tracer->thread, NULL);
    /* Joining returns a moment before the kernel has released the thread's tracees. */
    while (tgkill(getpid(), tracer->tid, 0) == 0)
        usleep(10);
    sem_destroy(&tracer->work);
    sem_destroy(&tracer->done);
    tracer->started = false;
}

static void hand_over(struct tracer *tracer, struct capture *captures, size_t count)
{
    tracer->captures = captures;
    tracer->count = count;
    sem_post(&tracer->work);
    for (;;) {
        struct timespec deadline = timespec_of_ns(monotonic_ns() + NUDGE_GAP_NS);
        if (sem_clockwait(&tracer->done, CLOCK_MONOTONIC, &deadline) == 0)
            break;
        pthread_kill(tracer->thread, NUDGE_SIGNAL);
    }
    if (tracer->retiring)
        bury(tracer);
}

void tracer_deinit(struct tracer *tracer)
{
    if (tracer->started)
        hand_over(tracer, NULL, 0);
}

void tracer_capture(struct tracer *tracer, struct capture *captures, size_t count)
{
    if (count == 0)
        return;
    if (!tracer->started && !start(tracer)) {
        for (size_t i = 0; i < count; i++) {
            captures[i].result = CAPTURE_FAILED;
            captures[i].obstacle = MAY_NOT_BE_STOPPED;
        }
        return;
    }
    for (size_t i = 0; i < count; i++)
        snapshot_prepare(captures[i].snapshot, captures[i].plan);

    /* Ctrl-Z in the middle of a stop would suspend the target along with us. */
    sigset_t suspensions, own;
    sigemptyset(&suspensions);
    sigaddset(&suspensions, SIGTSTP);
    sigaddset(&suspensions, SIGTTIN);
    sigaddset(&suspensions, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &suspensions, &own);
    hand_over(tracer, captures, count);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}
