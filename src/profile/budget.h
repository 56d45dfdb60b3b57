/* A limit that each run must keep, such as "calls(PDO::*)<=10". */
#pragma once

#include "profile/bounds.h"

struct budget {
    struct str rule, metric, pattern; /* borrowed */
    double limit;                     /* in nanoseconds for a time */
    bool is_time, is_size;            /* what the limit's unit says; neither for a bare number */

    /* What the runs so far came to. */
    enum unit unit;
    uint64_t checked, broken;
    uint64_t undecided; /* their bounds lie on both sides of the limit */
    uint64_t lacking;   /* they don't have the metric, and are not checked */
    bool has_matched;
    struct bounds worst; /* the highest value, in `unit` */
    char *worst_file;
    char *largest; /* the function that has most of it; NULL if none matched */
    double largest_value;
};

typedef VECTOR(struct budget) budget_list;

void budget_list_deinit(budget_list *budgets);

/* Reads METRIC(PATTERN)<=VALUE. */
struct error *budget_parse(const char *rule, struct budget *budget) MUST_USE;

/* The value is that of all matching functions together, with their callees; for calls, it is their
 * own number. Fails if the run is an estimate, or if the limit's unit doesn't suit the metric. */
struct error *budget_check(struct budget *budget, const struct profile *run,
                           struct str file) MUST_USE;

/* The limit in the budget's `unit`, once a run is checked. */
double budget_limit(const struct budget *budget);
