#include "sample/timer.h"

#include "base/clock.h"

#include <signal.h>

static void *timer_thread(void *argument)
{
    struct timer *timer = argument;
    pthread_mutex_lock(&timer->mutex);
    while (!timer->stopping) {
        int64_t late_ns = clock_ns(CLOCK_MONOTONIC) - timer->next_ns;
        if (late_ns >= 0) {
            /* Slow ticks follow one another without a rest, and would keep the mutex for ever. */
            if (!__atomic_load_n(&timer->is_wanted, __ATOMIC_RELAXED))
                timer->on_tick(timer->context);
            timer->next_ns += (late_ns / timer->interval_ns + 1) * timer->interval_ns;
        }
        struct timespec until = {timer->next_ns / NS_PER_S, timer->next_ns % NS_PER_S};
        pthread_cond_timedwait(&timer->stop, &timer->mutex, &until);
    }
    pthread_mutex_unlock(&timer->mutex);
    return NULL;
}

/* The new thread blocks every signal, so that they all still reach the program. */
static int start_thread(struct timer *timer)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&timer->thread, NULL, timer_thread, timer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

static void destroy_locks(struct timer *timer)
{
    pthread_cond_destroy(&timer->stop);
    pthread_mutex_destroy(&timer->mutex);
}

int timer_start(struct timer *timer, int64_t first_ns, int64_t interval_ns,
                void (*on_tick)(void *context), void *context)
{
    *timer = (struct timer){
        .next_ns = first_ns,
        .interval_ns = interval_ns,
        .on_tick = on_tick,
        .context = context,
    };
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&timer->stop, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&timer->mutex, NULL);

    int error = start_thread(timer);
    timer->has_thread = error == 0;
    if (error)
        destroy_locks(timer);
    return error;
}

void timer_stop(struct timer *timer)
{
    if (!timer->has_thread)
        return;
    timer_hold(timer);
    timer->stopping = true;
    timer_release(timer);
    pthread_cond_signal(&timer->stop);
    pthread_join(timer->thread, NULL);
    destroy_locks(timer);
    timer->has_thread = false;
    timer_acknowledge(timer);
}

void timer_hold(struct timer *timer)
{
    if (!timer->has_thread)
        return;
    __atomic_store_n(&timer->is_wanted, true, __ATOMIC_RELAXED);
    pthread_mutex_lock(&timer->mutex);
    __atomic_store_n(&timer->is_wanted, false, __ATOMIC_RELAXED);
}

void timer_release(struct timer *timer)
{
    if (timer->has_thread)
        pthread_mutex_unlock(&timer->mutex);
}

void timer_after_fork(struct timer *timer)
{
    timer->has_thread = false;
}
