/* One round's work: taking each thread's stack, and counting it. */
#pragma once

#include "capture/perf/sleep_watch.h"
#include "inspect/cpu/samples.h"
#include "inspect/group.h"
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
    VECTOR(struct sampled_thread) threads;
    struct id_map thread_ids; /* by serial number */
    size_t threads_in_round;
    uint64_t round, generation;
    int64_t round_ns; /* when this one began */
    struct sleep_watches sleep_watches;

    struct cpu_samples *cpu; /* in cpu mode, from the first round on */
    bool perf_forbidden;
    struct id_map polled_tids; /* whose perf samples are ignored */
    struct id_map deep_tids;   /* whose stacks were too deep for a perf sample, in this round */
};

/* `options` must outlive it. `lines` may be NULL. */
void sampler_init(struct sampler *sampler, const struct record_options *options, int64_t period_ns,
                  struct line_finder *lines);

/* Before the group's. */
void sampler_deinit(struct sampler *sampler);

void sampler_prepare(struct sampler *sampler, struct group *group);

/* Where only stalls matter, most rounds take short cuts. */
bool sampler_next_round_is_thorough(const struct sampler *sampler);

/* Counts a stack for each thread. Call `group_update` first. */
void sampler_take_round(struct sampler *sampler, struct group *group);

/* Counts the samples that perf events have taken since the last round. */
void sampler_finish(struct sampler *sampler, struct group *group);

/* Moves the profile out, and starts counting anew. */
void sampler_take(struct sampler *sampler, struct profile *profile);

/* Drops the samples that the time log has before that time. */
void sampler_forget(struct sampler *sampler, int64_t until_ns);
