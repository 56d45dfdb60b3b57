/* Turning threads' stacks into a profile's samples. */
#pragma once

#include "record/locator.h"

struct collector {
    struct profile profile;
    bool per_thread;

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
