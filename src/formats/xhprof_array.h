/* Building a profile from the entries of xhprof's array, whichever syntax they came in.
 * Errors name the entry; the caller knows the place. */
#pragma once

#include "profile/profile.h"

#define XHPROF_ARROW STR("==>")
#define XHPROF_ROOT STR("main()")

struct xhprof_array {
    struct profile profile; /* whole only after `xhprof_array_finish` */

    /* Private. Any entry may bring a new metric, so a trace's rows wait here. */
    VECTOR(struct edge) edges;
    struct xhprof_column {
        struct str name;
        VECTOR(int64_t) values; /* by row; zeroes at the end are left out */
    } columns[PROFILE_MAX_METRICS];
    size_t column_count, next_column;
    struct arena names;

    VECTOR(int64_t) sample_times_us;
    function_chain stack;
};

void xhprof_array_init(struct xhprof_array *array);
void xhprof_array_deinit(struct xhprof_array *array);

/* A trace's entry, "caller==>callee", whose values follow. */
struct error *xhprof_array_add_edge(struct xhprof_array *array, struct str key) MUST_USE;
struct error *xhprof_array_add_value(struct xhprof_array *array, struct str metric,
                                     int64_t value) MUST_USE;

bool xhprof_is_sample_time(struct str key);

/* A sampled array's entry: "1429660621.200000" and "main()==>sleep". */
struct error *xhprof_array_add_sample(struct xhprof_array *array, struct str time,
                                      struct str stack) MUST_USE;

struct error *xhprof_array_finish(struct xhprof_array *array) MUST_USE;
