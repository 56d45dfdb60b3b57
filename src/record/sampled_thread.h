/* What the sampler keeps of each thread, and the taking and counting of one thread's stack. */
#pragma once

#include "process/task.h"
#include "record/busy_streak.h"
#include "record/glance.h"
#include "record/sampler.h"

/* What a stack counted as. */
struct counted_stack {
    struct sample sample;
    struct time_run run; /* its count is 0 if it isn't in the time log */
    bool idle, cut, php_failed;
};

struct sampled_thread {
    uint64_t serial;
    uint64_t last_round; /* in which the thread was still there */

    /* While it sleeps, its last stack counts again. */
    struct sleep_watch sleep;
    struct counted_stack last;
    uint64_t generation; /* of the profile that `last` belongs to */

    struct glance glance;
    struct busy_streak streak;

    uint64_t stacks_seen;
    struct task_stat stat;
    int64_t named_at_s;    /* since boot */
    uint64_t code_changes; /* the process's, when `stat` was read */

    struct thread_buffer *buffer;
    uint64_t run_ns;  /* in the last round */
    bool avoids_perf; /* in cpu mode, the rounds sample it themselves */
};

/* Whether its last stack is in the present profile's time log. */
bool sampled_thread_is_in_log(const struct sampler *sampler, const struct sampled_thread *sampled);

/* Whether it hasn't run since its last stack was taken. */
bool sampled_thread_still_sleeps(struct sampler *sampler, struct thread *thread,
                                 struct sampled_thread *sampled);

/* Takes its stack now, and counts it. */
void sampled_thread_poll(struct sampler *sampler, struct process *process, struct thread *thread,
                         struct sampled_thread *sampled);

/* Counts its last stack again, for this round. */
void sampled_thread_repeat(struct sampler *sampler, const struct sampled_thread *sampled);

/* Counts `sampler->stack`, which a perf event took. */
void sampled_thread_count_perf_stack(struct sampler *sampler, const struct cpu_sample *sample);
