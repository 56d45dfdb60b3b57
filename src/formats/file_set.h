/* The files that a user names, read through a filter and then merged, grouped or compared.
 * Each function that reads them fails if the filter leaves nothing at all. */
#pragma once

#include "formats/format.h"
#include "profile/budget.h"
#include "profile/diff.h"
#include "profile/filter.h"
#include "profile/groups.h"
#include "profile/runs.h"

struct file_set {
    char **paths; /* files, folders, or "-" for standard input */
    int count;    /* at least one */
    const struct filter *filter;
    struct warnings *warnings;
};

/* Adds all the profiles together. Initialises `sum`, also on failure. */
struct error *file_set_merge(struct file_set files, struct profile *sum) MUST_USE;

/* Adds each profile to `runs` as a run of its own. */
struct error *file_set_list(struct file_set files, struct run_list *runs) MUST_USE;

/* Adds the profiles to `groups`. Fails if none of them has the label that is the groups' key. */
struct error *file_set_group(struct file_set files, struct groups *groups) MUST_USE;

/* Checks each run against each budget. Fails if no run has a budget's metric. */
struct error *file_set_check_budgets(struct file_set files, budget_list *budgets) MUST_USE;

/* Adds the runs of both sides to an empty diff, and finishes it. Fails if a side lacks `metric`,
 * which may be empty. */
struct error *file_set_diff(const struct file_set sides[2], struct str metric,
                            struct diff *diff) MUST_USE;

/* As `file_set_merge`. Unless `runs` is NULL, it also lists the runs, in the same pass. */
struct error *file_set_merge_and_list(struct file_set files, struct run_list *runs,
                                      struct profile *sum) MUST_USE;

/* A name for the files, to show in a heading. Release it with free(). */
char *file_set_title(struct file_set files);
