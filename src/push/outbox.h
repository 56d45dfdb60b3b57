/* A queue of bounded size, from which a thread of its own sends parcels. The caller never waits for
 * the server, and every sample that goes in is in the end either delivered or counted as
 * dropped. */
#pragma once

#include "push/server.h"

struct outbox_counts {
    uint64_t delivered, dropped; /* samples */
};

struct outbox;

/* Nothing else may use the server until the outbox is closed. `warnings` is told of each outage and
 * each loss, from the caller's thread or the sending one. */
struct error *outbox_open(struct server *server, size_t most_bytes, struct warnings *warnings,
                          struct outbox **outbox) MUST_USE;

/* Takes over the parcels, and leaves the list empty. If the queue is full, the oldest are
 * dropped. */
void outbox_add(struct outbox *outbox, parcel_list *parcels);

struct outbox_counts outbox_counts(struct outbox *outbox);

/* Goes on sending for up to `grace_ns`, drops the rest, and returns the final counts. */
struct outbox_counts outbox_close(struct outbox *outbox, int64_t grace_ns);
