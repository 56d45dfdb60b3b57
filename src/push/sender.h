/* Delivers parcels one after another while its caller waits, trying again where that may help. */
#pragma once

#include "push/server.h"

/* Start with the first three set. */
struct sender {
    struct server *server;
    unsigned retries; /* for one parcel */
    struct cancellation *cancellation;

    bool gave_up;      /* the server is out of reach or fails everything: send no more */
    unsigned failures; /* parcels in a row that it failed on */
};

/* Succeeds only if the server accepted them all. Stops at the first that it didn't. */
struct error *sender_deliver(struct sender *sender, const parcel_list *parcels) MUST_USE;
