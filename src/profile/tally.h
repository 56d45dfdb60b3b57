/* The mean and variance of every value over each side's runs, for diff.c. */
#pragma once

#include "profile/diff.h"
#include "profile/statistics.h"

enum extent { SELF, INCLUSIVE };

struct series {
    struct moments sides[2];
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
    struct series totals[PROFILE_MAX_METRICS];
    VECTOR(struct series) series; /* private: see `tally_series` */
};

void tally_deinit(struct tally *tally);

/* Initialises `copy`, which shares the tally's `code`. */
void tally_copy(const struct tally *tally, struct tally *copy);

/* A profile that is the sum of several runs counts as one run: their average. */
struct error *tally_add(struct tally *tally, enum side side, const struct profile *run) MUST_USE;

/* One function's values over the runs. A run that lacks the function counts as zero. */
struct series tally_series(const struct tally *tally, size_t function, size_t metric,
                           enum extent extent);
