/* What changed between two sets of runs, and whether that is more than their noise. */
#pragma once

#include "profile/filter.h"

enum verdict {
    VERDICT_UNPROVEN, /* too few runs to tell: one on a side, or a large change that varies much */
    VERDICT_NOISE,    /* small, and not proven */
    VERDICT_GREW,
    VERDICT_SHRANK,
};

struct change {
    double before, after; /* means over the runs; a run without the function counts as zero */
    double low, high;     /* the 95 % interval of `after - before`; NAN without one */
    enum verdict verdict;
    /* Not proven among all the changes, but it would be on its own, and the total's change is. */
    bool is_likely;
    /* An odd run hid the change, so the means leave out each side's lowest and highest run. */
    bool is_trimmed;
    /* The plain means and their interval, if these means are trimmed or weighted; else NULL. */
    const struct change *of_all_runs;
};

static inline double change_difference(const struct change *change)
{
    return change->after - change->before;
}

static inline bool change_is_proven(const struct change *change)
{
    return change->verdict == VERDICT_GREW || change->verdict == VERDICT_SHRANK;
}

/* Each array has one change per metric. For METRIC_CALLS, the self and inclusive changes are the
 * same. The 95 % confidence is for the intervals of all functions and metrics together: in 95 % of
 * diffs, not one of them misses the true value. */
struct function_change {
    uint32_t function;      /* in the diff's `code` */
    struct str name, title; /* see `profile_titles` */
    const struct change *self, *inclusive;
};

/* What one function's calls to another cost, with all that is below them. */
struct edge_change {
    struct edge edge;
    const struct change *changes; /* by metric */
};

enum side { BEFORE, AFTER };

/* The runs of one request path, or of one job. */
struct path_change {
    struct str path; /* empty for the runs that have none */
    double runs[2];
    double weight; /* its share in the diff's means, if those are `by_path` */
    struct change totals[PROFILE_MAX_METRICS];
};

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
    bool total_is_estimate[PROFILE_MAX_METRICS];
    VECTOR(struct function_change) functions; /* in the order of `code` */
    VECTOR(struct edge_change) edges;
    VECTOR(struct path_change) paths; /* empty unless there are several */
    bool mixes_differ;                /* some path has a larger share of one side's runs */
    bool by_path;                     /* each path is compared with itself: see mix.h */
    VECTOR(struct str) notes;         /* those of both sides, and of the comparison itself */

    /* Private. */
    bool chose_by_estimate;
    struct string_table estimated_totals; /* names of metrics */
    struct tally *tally;
    struct tally_by_name *by_name; /* NULL until there are namesakes */
    struct arena arena;
};

/* A diff can't be moved afterwards. */
void diff_init(struct diff *diff);
void diff_deinit(struct diff *diff);

/* Refuses a run whose units don't match the others'. */
struct error *diff_add_run(struct diff *diff, enum side side, const struct profile *run) MUST_USE;

/* The same, for what the filter's functions leave of the run. That may be nothing, which counts as
 * zero. */
struct error *diff_add_part(struct diff *diff, enum side side, const struct profile *run,
                            const struct filter *filter) MUST_USE;

/* Call it once, after each side has been given at least one run. */
void diff_finish(struct diff *diff);

/* Whether it is proven that this grew, and by more than `percent`. */
bool change_exceeds(const struct change *change, double percent);

enum gate {
    GATE_PASSED,
    GATE_UNPROVEN, /* over the limit, but that may be noise */
    GATE_FAILED,
    GATE_ESTIMATED, /* the total is only an estimate, so nothing can be said */
};

/* Whether a metric's total grew by more than `percent`. */
enum gate diff_gate(const struct diff *diff, size_t metric, double percent);
