/* One round's work on one thread: choosing the source, and counting what it gives. */
#pragma once

#include "inspect/process.h"
#include "record/collector.h"
#include "record/recorder.h"

struct sampler {
    const struct record_options *options;
    int64_t period_ns;
    struct collector collector;
    struct record_counts counts;
    struct string_table caveats; /* about the sources, for every profile from now on */
    bool polled; /* some thread in this round was sampled by the round itself, not by perf */

    /* Private. */
    struct thread_stack stack;
    uint64_t generation;
    bool perf_forbidden;
};

/* `options` must outlive it. */
void sampler_init(struct sampler *sampler, const struct record_options *options, int64_t period_ns);
void sampler_deinit(struct sampler *sampler);

void sampler_sample(struct sampler *sampler, struct process *process, struct thread *thread);

/* Moves the profile out, and starts counting anew. */
void sampler_take(struct sampler *sampler, struct profile *profile);
