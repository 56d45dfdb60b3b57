/* Has the kernel copy more with a perf sample than the sample itself can hold: a deep stack, other
 * stacks, and the memory of a `struct copy_plan`. It serves one sample at a time. */
#pragma once

#include "capture/bpf/program.h"
#include "capture/capture.h"
#include "process/live_memory.h"

/* All zeroes is not yet loaded. It must not move. */
struct copier {
    struct loaded_bpf program;

    /* Private. */
    struct copy_area *area;
    struct memory instant;
    struct live_memory live;
    VECTOR(struct memory_span) pieces; /* in order of address */
};

/* Tries only once. `program.failure` says why it failed. */
bool copier_load(struct copier *copier);
void copier_deinit(struct copier *copier);

/* Says what the next sample should copy. */
void copier_request(struct copier *copier, const struct capture *capture);

/* Once the sample is taken and the snapshot has its registers, completes the capture. */
void copier_finish(struct copier *copier, struct capture *capture);
