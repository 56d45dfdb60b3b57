/* The URL and headers of requests. They hold credentials, which must never appear in a message. */
#pragma once

#include "push/credentials.h"
#include "push/protocol.h"

/* All zeroes is empty. */
struct endpoint {
    const char *url;              /* secret: it may hold a token */
    const char *name;             /* the URL as messages show it */
    VECTOR(const char *) headers; /* secret */
    VECTOR(struct str) secrets;
    struct arena arena;
};

/* `url` is the server's, with or without the protocol's path. Needs libcurl loaded. */
struct error *endpoint_init(struct endpoint *endpoint, const struct protocol *protocol,
                            const char *url, const struct credentials *credentials) MUST_USE;
void endpoint_deinit(struct endpoint *endpoint);

/* Appends text from a server, with every credential in it blanked out. */
void endpoint_append_censored(const struct endpoint *endpoint, struct buffer *buffer,
                              struct str text);
