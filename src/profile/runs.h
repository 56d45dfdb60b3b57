/* The runs of a folder one by one, where other views add them up. A run is what the extension saves
 * of one request or job. */
#pragma once

#include "profile/profile.h"

/* A run's facts are "method", "path", "host", "script" and "pid", the labels that the program gave,
 * such as "job", and these. Any may be absent. */
#define FACT_STATUS STR("status")               /* of the response, or the exit status */
#define FACT_PEAK_MEMORY STR("peak_memory")     /* in bytes */
#define FACT_FATAL STR("fatal")                 /* "true" if a fatal error ended it */
#define FACT_SIGNAL STR("signal")               /* the number of the signal that ended it */
#define FACT_QUERY_KEYS STR("query_keys")       /* of the URL's query string, joined by '&' */
#define FACT_MEASURED STR("measured")           /* "calls", "samples" or "allocations" */
#define FACT_OUT_OF_MEMORY STR("out_of_memory") /* "true" if it died at its memory_limit */

/* Whether the profile is of sampled requests. Unlike a recording, it covers whole pieces of work,
 * so its sums can be compared with those of another. */
static inline bool profile_is_sampled_run(const struct profile *profile)
{
    return str_equal(profile_fact(profile, FACT_MEASURED), STR("samples"));
}

struct listed_run {
    struct str file;
    int64_t start_ns, duration_ns; /* 0 when unknown */
    struct label_set facts;
    bool shares_file;        /* with another run */
    struct profile *profile; /* NULL unless someone has loaded it; the list then owns it */
};

/* All zeroes is empty. */
struct run_list {
    VECTOR(struct listed_run) runs;
    VECTOR(struct profile) paths; /* each the sum of one path's runs, if someone has loaded them */

    /* Private. */
    struct string_table strings;
    struct arena arena;
};

void run_list_deinit(struct run_list *list);

/* Copies the run's times and facts. */
void run_list_add(struct run_list *list, struct str file, const struct profile *profile);

/* Whether it has several runs, and says what they served. */
bool run_list_has_requests(const struct run_list *list);

/* Times go from the oldest, paths by the alphabet, and the others from the highest. */
enum run_order { RUNS_BY_TIME, RUNS_BY_DURATION, RUNS_BY_PATH, RUNS_BY_STATUS, RUNS_BY_MEMORY };

/* No run may be added afterwards. */
void run_list_sort(struct run_list *list, enum run_order order);

static inline struct str run_fact(const struct listed_run *run, struct str key)
{
    return label_set_value(&run->facts, key);
}

/* 0 for a fact that is absent, or not a number. */
int64_t run_number(const struct listed_run *run, struct str key);
