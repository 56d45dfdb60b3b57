/* The mean and variance of every value over each side's runs, path by path, for diff.c. Its size
 * doesn't grow with the number of runs. */
#pragma once

#include "profile/diff.h"
#include "profile/statistics.h"

/* Runs of any further paths are tallied together, as if they had one more. */
enum { TALLY_MOST_PATHS = 32 };

/* A subject is what a value is of: the total, a function, or the calls along an edge. */
#define SUBJECT_TOTAL id_pair(NO_ID, NO_ID)

static inline uint64_t subject_self(uint32_t function)
{
    return id_pair(function, NO_ID);
}

static inline uint64_t subject_inclusive(uint32_t function)
{
    return id_pair(NO_ID - 1, function);
}

static inline uint64_t subject_edge(struct edge edge)
{
    return id_pair(edge.caller, edge.callee);
}

struct series {
    struct moments sides[2];
};

/* The runs of one path. */
struct stratum {
    double runs[2];

    /* Private. */
    struct id_map rows; /* by subject; a row has a series for each metric */
    VECTOR(struct series) series;
};

/* It has the metrics of the first run, and numbers them in its own way, not as any profile does.
 * Functions are numbered as in `code`. Start with `{.code = …}`. */
struct tally {
    struct string_table metrics;
    struct profile *code; /* borrowed; the runs' functions are added to it */
    bool by_name;         /* functions of one name are one, wherever they are */
    bool in_shares;
    int64_t period_ns; /* the first period seen; other runs' totals of samples are scaled to it */
    bool rescaled;     /* whether any total was scaled */
    double runs[2], samples[2];
    struct string_table paths; /* of requests, or jobs' names; empty for runs that have neither */
    struct stratum strata[TALLY_MOST_PATHS + 1]; /* by path */
    VECTOR(struct edge) edges;                   /* all that any run has */
    struct id_map edge_ids;                      /* private */
};

void tally_deinit(struct tally *tally);

/* Initialises `copy`, which shares the tally's `code`. */
void tally_copy(const struct tally *tally, struct tally *copy);

/* A profile that is the sum of several runs counts as one run: their average. `totals` has one
 * value for each of the run's metrics, to use in place of its own totals; it may be NULL. */
struct error *tally_add(struct tally *tally, enum side side, const struct profile *run,
                        const int64_t *totals) MUST_USE;

/* A subject's values over the runs of one path, or of all. A run that lacks it counts as zero. */
struct series tally_path_series(const struct tally *tally, size_t path, uint64_t subject,
                                size_t metric);
struct series tally_series(const struct tally *tally, uint64_t subject, size_t metric);
