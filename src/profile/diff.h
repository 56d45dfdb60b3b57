/* What changed between two sets of runs, and whether that is more than their noise. */
#pragma once

#include "profile/profile.h"

enum verdict {
    VERDICT_UNPROVEN, /* too few runs to tell */
    VERDICT_NOISE,
    VERDICT_GREW,
    VERDICT_SHRANK,
};

struct change {
    double before, after; /* means over the runs; a run without the function counts as zero */
    double low, high;     /* the 95 % interval of `after - before`; NAN without one */
    enum verdict verdict;
};

/* Each array has one change per metric. For METRIC_CALLS, the self and inclusive changes are the
 * same. The 95 % confidence is for the intervals of all functions and metrics together: in 95 % of
 * diffs, not one of them misses the true value. */
struct function_change {
    uint32_t function;      /* in the diff's `code` */
    struct str name, title; /* see `profile_titles` */
    const struct change *self, *inclusive;
};

enum side { BEFORE, AFTER };

struct diff {
    struct profile sums[2]; /* each side's runs, merged */
    struct profile code;    /* holds only functions: those of both sides, matched up */

    /* The rest is set by `diff_finish`. */
    struct metric metrics[PROFILE_MAX_METRICS]; /* those that all runs have, the default first */
    size_t metric_count;
    int calls_metric;   /* -1 without one */
    bool has_intervals; /* each side has several runs */
    /* Whether the functions' values are percentages of their run's total. They are for sampled
     * profiles, where the number of samples depends on how long the recording ran. The totals are
     * never percentages. */
    bool in_shares;
    struct change totals[PROFILE_MAX_METRICS]; /* each with an interval of its own */
    VECTOR(struct function_change) functions;
    VECTOR(struct str) notes; /* those of both sides, and of the comparison itself */

    /* Private. */
    struct tally *tally;
    struct tally_by_name *by_name; /* NULL until there are namesakes */
    struct arena arena;
};

/* A diff can't be moved afterwards. */
void diff_init(struct diff *diff);
void diff_deinit(struct diff *diff);

/* Refuses a run whose units don't match the others'. */
struct error *diff_add_run(struct diff *diff, enum side side, const struct profile *run) MUST_USE;

/* Call it once, after each side has been given at least one run. */
void diff_finish(struct diff *diff);

/* Whether it is proven that this grew, and by more than `percent`. */
bool change_exceeds(const struct change *change, double percent);
