/* Delivers parcels one after another while its caller waits, trying again where that may help. */
#pragma once

#include "push/server.h"

/* Set the first three members, and leave the rest zero. */
struct sender {
    struct server *server;
    unsigned retries; /* for one parcel */
    struct cancellation *cancellation;

    bool gave_up;      /* the server is out of reach or fails everything: send no more */
    unsigned failures; /* how many parcels in a row the server failed on */
};

/* Succeeds only if the server accepted every parcel. Stops at the first that it didn't accept. */
struct error *sender_deliver(struct sender *sender, const parcel_list *parcels) MUST_USE;
