/* The sampling loop. It takes rounds until a limit is reached, and between rounds it runs the
 * caller's periodic tasks. `record`, `top`, `watch` and continuous sending differ only in those
 * tasks. */
#pragma once

#include "record/reattach.h"
#include "record/recorder.h"

/* What ends the loop, whichever comes first. */
struct loop_limits {
    int64_t duration_ns;       /* 0 for no limit */
    uint64_t rounds;           /* 0 for no limit */
    bool (*interrupted)(void); /* required; asked before each round, and at least every 100 ms */
};

/* A task runs on the sampling thread, so rounds are missed while it takes long, unless it ends by
 * calling `recorder_resume`. */
struct loop_task {
    void (*run)(void *context);
    void *context;
    int64_t delay_ns;    /* before the first run */
    int64_t interval_ns; /* from the end of one run to the start of the next */
    bool fixed_rate;     /* measure the interval from start to start instead, so it never drifts */
    bool can_wait;       /* for the next round, or 100 ms, which spares it a wakeup of its own */

    /* Private. */
    int64_t due_ns;
};

/* It may not be moved once it follows restarts. */
struct loop {
    struct recorder *recorder;

    /* The caller and its tasks may set these at any time. */
    bool stopped;         /* ends the loop */
    bool paused;          /* runs the tasks, but takes no rounds */
    bool outlives_target; /* goes on when no process is left */

    struct record_counts taken; /* the sum over all profiles that `loop_take` has handed over */

    /* Private. */
    struct loop_limits limits;
    int64_t start_ns;
    VECTOR(struct loop_task) tasks;
    struct reattacher reattacher;
};

/* Borrows the recorder. The duration counts from now. */
void loop_init(struct loop *loop, struct recorder *recorder, struct loop_limits limits);
void loop_deinit(struct loop *loop);

/* Call it before `loop_run`. Tasks that are due together run in the order they were added. */
void loop_add_task(struct loop *loop, struct loop_task task);

/* Makes the loop wait for these programs when they end, and sample them again when they restart.
 * The processes are already in the recorder. `pid_file` names one more program, or is NULL; it is
 * borrowed. With neither, this does nothing. `warnings` is told of each end and each start. */
void loop_follow_restarts(struct loop *loop, const pid_t *pids, size_t pid_count,
                          const char *pid_file, struct warnings *warnings);

/* Takes the first round, which also reads the symbols, and counts the duration from its end. */
void loop_warm_up(struct loop *loop);

void loop_run(struct loop *loop);

/* Like `recorder_take`, but the profile's rounds still count towards the limit. */
void loop_take(struct loop *loop, struct profile *profile);

bool loop_has_target(const struct loop *loop);

/* How near the nearest limit is, from 0 to 1; negative if there is no limit. */
double loop_share_done(const struct loop *loop);
