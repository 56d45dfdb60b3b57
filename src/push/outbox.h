/* Parcels wait here, within a bound, while a thread sends them. Its user never waits for the
 * server, and every sample that goes in is in the end delivered or counted as dropped. */
#pragma once

#include "push/server.h"

struct outbox_counts {
    uint64_t delivered, dropped; /* samples */
};

struct outbox;

/* The outbox has the server to itself until it is closed. `warnings` gets each outage and each
 * loss, from either thread. */
struct error *outbox_open(struct server *server, size_t most_bytes, struct warnings *warnings,
                          struct outbox **outbox) MUST_USE;

/* Takes the parcels, leaving the list empty. The oldest make room. */
void outbox_add(struct outbox *outbox, parcel_list *parcels);

struct outbox_counts outbox_counts(struct outbox *outbox);

/* Goes on sending for up to `grace_ns`, drops the rest, and returns the final counts. */
struct outbox_counts outbox_close(struct outbox *outbox, int64_t grace_ns);
