/* Raises a flag at a steady rate, from a thread of its own. It sends no signal, so no blocking call
 * is cut short, and it touches nothing of PHP's. Only the thread that started it may call these. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct timer {
    bool due;
    bool has_thread, stopping;
    int64_t next_ns, interval_ns;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t stop;
};

/* `first_ns` is on CLOCK_MONOTONIC. Returns 0, or why no thread could be made. */
int timer_start(struct timer *timer, int64_t first_ns, int64_t interval_ns);
/* Does nothing if the timer has no thread. */
void timer_stop(struct timer *timer);
/* For a forked child, which has lost the thread: the timer is stopped, and due. */
void timer_after_fork(struct timer *timer);

static inline bool timer_is_due(const struct timer *timer)
{
    return __atomic_load_n(&timer->due, __ATOMIC_RELAXED);
}

static inline void timer_acknowledge(struct timer *timer)
{
    __atomic_store_n(&timer->due, false, __ATOMIC_SEQ_CST);
}
