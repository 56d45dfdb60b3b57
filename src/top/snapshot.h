/* A recorder's state at one moment, as the plain rows that the live view takes. */
#pragma once

#include "record/recorder.h"
#include "top/figures.h"

/* It holds pointers into itself, so it may not be moved. All zeroes is empty. */
struct top_snapshot {
    struct top_data data;
    struct profile profile; /* with its facts and notes */

    /* Private. */
    struct summary summary;
    VECTOR(struct top_thread) threads;
    struct dump dump;
    struct buffer title;
};

void top_snapshot_deinit(struct top_snapshot *snapshot);

/* Replaces what `snapshot` held. Without `dump_threads`, the list of threads stays as it was. */
struct error *top_snapshot_take(struct top_snapshot *snapshot, struct recorder *recorder,
                                bool dump_threads) MUST_USE;
