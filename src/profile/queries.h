/* Queries and URLs, which a profile holds as functions such as "PDO::query#SELECT 1", and who
 * issued them. web/model/queries.js follows the same rules. */
#pragma once

#include "profile/summary.h"

/* Not every name with a '#' is one: "do_action#init" is a hook, and C++ numbers its lambdas so. */
bool is_query(struct str name);

/* The function that calls the driver is often the same for all queries, deep in a database layer.
 * So an issuer also has an origin: the nearest function above the caller that is outside the
 * caller's top namespace, or without one, its class. */
struct issuer {
    uint32_t query, caller;
    uint32_t origin;                     /* NO_ID if there is none, or it isn't known */
    int64_t values[PROFILE_MAX_METRICS]; /* inclusive */
};

struct issuers {
    VECTOR(struct issuer) list; /* by query, and then by `metric`, the highest first */
    bool lacks_origins;         /* caller/callee pairs left some origin open */
};

/* Release the result's list with `vector_deinit`. */
struct issuers issuers_find(const struct summary *summary, size_t metric);
