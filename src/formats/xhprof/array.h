/* Building a profile from the entries of xhprof's array, whichever syntax they came in.
 * Errors name the entry; the caller knows the place. */
#pragma once

#include "formats/io/time_stamps.h"
#include "profile/profile.h"

#define XHPROF_ARROW STR("==>")
#define XHPROF_ROOT STR("main()")

struct xhprof_value {
    struct str metric;
    int64_t value;
};

struct xhprof_array {
    struct profile profile; /* whole only after `xhprof_array_finish` */

    /* Private. */
    struct profile *sum;
    bool adds_to_sum;
    size_t own_columns[PROFILE_MAX_METRICS]; /* for each metric of the sum, its index in this run */
    uint32_t next_row;       /* the sum's row to try first: runs tend to have the same order */
    VECTOR(bool) rows_taken; /* by row of the sum */
    size_t entries;

    VECTOR(int64_t) sample_times_us;
    time_stamp_list stamps;
    function_chain stack;
};

/* For `sum`, see `struct profile_sink`. */
void xhprof_array_init(struct xhprof_array *array, struct profile *sum);
void xhprof_array_deinit(struct xhprof_array *array);

/* A trace's entry: "caller==>callee" and its values. A metric that it lacks is zero. */
struct error *xhprof_array_add_edge(struct xhprof_array *array, struct str key,
                                    const struct xhprof_value *values, size_t count) MUST_USE;

struct error *xhprof_too_many_metrics(void) MAKES_ERROR;

/* Whether the key is "a==>b==>c", as some tools write it. Such an entry is refused. */
bool xhprof_is_whole_path(struct str key);

bool xhprof_is_sample_time(struct str key);

/* A sampled array's entry: "1429660621.200000" and "main()==>sleep". */
struct error *xhprof_array_add_sample(struct xhprof_array *array, struct str time,
                                      struct str stack) MUST_USE;

/* An array without entries leaves a profile without metrics. */
struct error *xhprof_array_finish(struct xhprof_array *array) MUST_USE;
