/* Copying threads during a stop.
 *
 * The stops are made by a thread of our own that does nothing else. A target's thread that won't
 * stop can't be detached, and would stop later with nobody watching; but the kernel releases it
 * when its tracer exits, and ours can. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "capture/capture.h"

/* All zeroes is ready for use. It must not move. */
struct tracer {
    bool started, retiring;
    pthread_t thread;
    pid_t tid;
    sem_t work, done;
    struct capture *captures;
    size_t count;
};

void tracer_deinit(struct tracer *tracer);

/* Stops the threads together, and sets each capture's result. That is CAPTURE_RUNNING, with no
 * stop, if the thread's safe moment has passed. All are released when this returns, also on
 * failure. */
void tracer_capture(struct tracer *tracer, struct capture *captures, size_t count);
