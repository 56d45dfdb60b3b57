/* How profiles are turned into requests, for each kind of profiling server. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "profile/profile.h"

/* The body of one request. Every try sends the same bytes. */
struct parcel {
    struct buffer body;
    uint64_t samples; /* 0 for a trace */
    int64_t gap_ns;   /* the least time from sending this to the next, for the rate limit */
};

/* Opens a stream that writes the body. The body is complete after fclose(). */
FILE *parcel_open_body(struct parcel *parcel);

typedef VECTOR(struct parcel) parcel_list;

void parcel_list_deinit(parcel_list *parcels);

/* The name of the file that a profile was read from. */
#define FACT_FILE STR("file")

struct packing {
    struct str service;          /* may be empty */
    VECTOR(struct label) labels; /* the user's */
    bool label_paths;            /* keep PHP requests' paths apart */
    bool keep_time;              /* keep the profile's time, even if it is too old for the server */
    size_t most_stacks, most_bytes;
    struct warnings *warnings;
    struct id_map *taken_times; /* the milliseconds that earlier parcels were dated with */
};

struct protocol {
    const char *name;
    const char *path;            /* below the server's URL */
    const char *token_parameter; /* the token's name in the query; NULL for a bearer token */

    /* Whether the server would take the service and the labels. May be NULL. */
    struct error *(*check)(const struct packing *packing);

    /* Adds the requests that together carry the profile, which may be a call tree or a call
     * graph. */
    struct error *(*pack)(const struct profile *profile, const struct packing *packing,
                          parcel_list *parcels);

    /* Whether a reply with a success status really is from this kind of server, and not a login
     * page. */
    bool (*confirms)(struct str reply);
};

extern const struct protocol pyroscope_protocol, xhgui_protocol;
