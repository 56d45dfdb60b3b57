/* Taking a snapshot of one live thread: the request, and how it went. */
#pragma once

#include "capture/snapshot.h"
#include "process/probe.h"

enum capture_result {
    CAPTURED,
    CAPTURE_RUNNING, /* it can't be read without a stop */
    CAPTURE_HIDDEN,  /* nor can it, though it is blocked */
    CAPTURE_NO_USER_STACK,
    CAPTURE_GONE,
    CAPTURE_WONT_STOP,
    CAPTURE_DENIED,
};

struct capture {
    struct probe *probe;
    const struct stack_plan *plan;
    const struct maps *maps;
    struct snapshot *snapshot;

    /* Reads whatever else must be of the same instant, and does nothing but read. `registers` is
     * NULL unless the thread is stopped. It may be called again, or on another thread. Optional. */
    void (*read_more)(const struct capture *capture, const struct registers *registers);
    void *context;

    enum capture_result result;
    bool woke_a_call;         /* a stop did: the thread now runs only to block again */
    struct activity activity; /* during the copy, of a blocked thread or with `woke_a_call` */
};

/* Copies a blocked thread, which notices nothing. Only the registers that /proc shows are known. */
void capture_blocked(struct capture *capture);

/* The part that all sources share, once the snapshot has its registers. */
void capture_copy(struct capture *capture, bool stopped);
