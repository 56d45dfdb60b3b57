/* Sends requests to one server, one try at a time, and says when the next may go.
 * One thread at a time may use it. */
#pragma once

#include "push/protocol.h"

struct server_options {
    const struct protocol *protocol;
    const char *url;
    const char *credentials_path; /* may be NULL */
    const char *ca_path;          /* NULL for the system's authorities */
    int64_t timeout_ns;           /* for a whole request */
};

enum verdict {
    VERDICT_ACCEPTED,
    VERDICT_REFUSED, /* this parcel will never be taken; others may be */
    VERDICT_DENIED,  /* the URL, certificate or credentials are wrong */
    /* The rest are worth another try. */
    VERDICT_FAILED, /* an error of the server's own */
    VERDICT_BUSY,
    VERDICT_UNREACHABLE,
    VERDICT_TIMED_OUT,
};

/* Lets the caller abandon a request early. `requested` is called at least once a second. */
struct cancellation {
    bool (*requested)(struct cancellation *cancellation);
};

struct server;

struct error *server_open(const struct server_options *options, struct server **server) MUST_USE;
/* NULL is allowed. */
void server_close(struct server *server);

/* Its URL, without credentials. */
const char *server_name(const struct server *server);

enum verdict server_send(struct server *server, const struct parcel *parcel,
                         struct cancellation *cancellation);

/* Why the last parcel wasn't accepted, without credentials. Valid until the next is sent. */
const char *server_trouble(struct server *server);

/* When the next request may go, on the monotonic clock: after the back-off, the pause for the rate
 * limit, and whatever wait the server asked for. */
int64_t server_ready_ns(const struct server *server);

/* Resets the back-off. A wait that the server asked for still applies. */
void server_reset_backoff(struct server *server);
