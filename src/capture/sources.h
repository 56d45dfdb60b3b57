/* The ways to copy a live thread, and the choice among them: the most harmless one that is allowed
 * and can give what is wanted. In order, they are /proc, BPF, a perf sample, and a ptrace stop. */
#pragma once

#include "capture/perf/one_shot.h"
#include "capture/ptrace/tracer.h"
#include "capture/stop_policy.h"

/* Set the first three members, and leave the rest zero. It must not move. */
struct capture_sources {
    enum stop_policy stops;
    bool is_sampling; /* so a later instant is no substitute for the one that was asked for */
    struct warnings *warnings;

    uint64_t stop_count;
    unsigned refused_stops; /* the caller resets this with each round */

    /* Private. */
    struct loaded_bpf registers;
    struct one_shots one_shots;
    struct tracer tracer;
    unsigned warnings_given; /* a bit for each kind */
};

void capture_sources_deinit(struct capture_sources *sources);

/* Loads the sources now, rather than when a thread first needs them. */
void capture_sources_prepare(struct capture_sources *sources);

/* Sets `capture->result` to one of its first four values. The snapshot lasts until the next call.
 */
void capture_thread(struct capture_sources *sources, struct capture *capture);

/* For a stack that stays cut for want of registers: says why a stop was left out, once. */
void capture_warn_of_cut(struct capture_sources *sources, const struct capture *capture);

/* Stops the threads together, and copies each. */
void capture_together(struct capture_sources *sources, struct capture *captures, size_t count);

/* Whether a running thread's stack can be copied at any depth without a stop. */
bool capture_can_go_deep(struct capture_sources *sources);
