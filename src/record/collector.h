/* Turning threads' stacks into a profile's samples. */
#pragma once

#include "record/locator.h"

struct collector {
    struct profile profile;
    bool per_thread;
    /* For the time log: the profile's start on the monotonic clock, and what a sample stands for.
     */
    int64_t start_ns, period_ns;

    /* Private. */
    struct locator locator;
    uint64_t stacks;
    VECTOR(uint64_t) last_stacks; /* by location: the last stack that had it */
    struct string_table label_values, pids;
    struct waiting_process *waiting; /* those that have no label yet, by their id's low bits */
    struct buffer scratch;
};

/* `lines` may be NULL. */
void collector_init(struct collector *collector, bool per_thread, struct line_finder *lines);
void collector_deinit(struct collector *collector);

/* Moves the profile out, and starts an empty one. Earlier samples mean nothing in that. */
void collector_take(struct collector *collector, struct profile *profile);

/* The sample that a named stack of this thread counts towards. */
struct sample collector_classify(struct collector *collector, const struct thread_stack *stack,
                                 const struct probe *thread, struct str thread_name);

void collector_count(struct collector *collector, struct sample sample);

/* Counts the sample of a new stack, and logs its time. Returns its run, for `collector_repeat`. */
struct time_run collector_log(struct collector *collector, struct sample sample,
                              const struct thread_stack *stack, const struct probe *thread,
                              struct str thread_name);

/* Counts and logs a thread's last sample again, since it has slept from then until `time_ns`. */
void collector_repeat(struct collector *collector, struct time_run last, int64_t time_ns);

/* Says that the thread wasn't sampled since its last run only because the round is late. Returns
 * false if the hole is too long to be closed on that ground alone. */
bool collector_bridge(struct collector *collector, struct time_run last, int64_t time_ns);

/* Says that the thread's last run went on until then. */
void collector_hold(struct collector *collector, struct time_run last, int64_t time_ns);
