/* Calls a function at a steady rate, on a thread of its own. It sends no signal, so no blocking
 * call is cut short. That function may use timer_mark_due(); all else is for the thread that
 * started the timer. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct timer {
    bool due;
    bool has_thread, stopping;
    /* Whether timer_hold() is waiting for the mutex. */
    bool is_wanted;
    int64_t next_ns, interval_ns;
    void (*on_tick)(void *context);
    void *context;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stop;
};

/* `first_ns` is on CLOCK_MONOTONIC. Returns 0, or the error number from pthread_create(). */
int timer_start(struct timer *timer, int64_t first_ns, int64_t interval_ns,
                void (*on_tick)(void *context), void *context);
/* Does nothing if the timer has no thread. */
void timer_stop(struct timer *timer);
/* Between these two calls, the timer's function does not run. */
void timer_hold(struct timer *timer);
void timer_release(struct timer *timer);
/* Call in a forked child, which does not inherit the timer's thread. The timer is left stopped. */
void timer_after_fork(struct timer *timer);

static inline void timer_mark_due(struct timer *timer)
{
    __atomic_store_n(&timer->due, true, __ATOMIC_SEQ_CST);
}

static inline bool timer_is_due(const struct timer *timer)
{
    return __atomic_load_n(&timer->due, __ATOMIC_RELAXED);
}

static inline void timer_acknowledge(struct timer *timer)
{
    __atomic_store_n(&timer->due, false, __ATOMIC_SEQ_CST);
}
