#include "profile/trail.h"

#include <math.h>

#include "profile/metric.h"

enum { MOST_BRANCHES = 4, MOST_STEPS = 400 };

static const double least_share = 0.1; /* of the total's change, for a call to be on the trail */
static const double nearly_all = 0.85;

struct search {
    const struct diff *diff;
    size_t metric;
    double total;
    bool *explained; /* by function */
    trail steps;
};

/* The call's part of the total's change; negative if it went the other way. */
static double share_of(const struct search *search, const struct edge_change *call)
{
    return change_difference(&call->changes[search->metric]) / search->total;
}

static bool is_on_trail(const struct search *search, const struct edge_change *call)
{
    vector_each (step, &search->steps)
        if (step->call == call)
            return true;
    return call->edge.caller == call->edge.callee;
}

/* Returns how many there are. The largest comes first. */
static size_t find_branches(const struct search *search, uint32_t caller,
                            const struct edge_change *branches[MOST_BRANCHES + 1])
{
    size_t count = 0;
    vector_each (call, &search->diff->edges) {
        double size = fabs(share_of(search, call));
        if (call->edge.caller != caller || size < least_share || is_on_trail(search, call))
            continue;
        size_t place = count;
        for (; place > 0 && fabs(share_of(search, branches[place - 1])) < size; place--)
            branches[place] = branches[place - 1];
        branches[place] = call;
        count += count < MOST_BRANCHES;
    }
    return count;
}

/* A function's callees explain all of its change, whoever called it. So they are no explanation for
 * a call that holds only a small part of that. */
static bool leads_further(const struct search *search, const struct edge_change *call)
{
    uint32_t callee = call->edge.callee;
    const struct change *whole = &search->diff->functions.items[callee].inclusive[search->metric];
    double share = share_of(search, call);
    return share > 0 && share >= change_difference(whole) / search->total / 2 &&
           !search->explained[callee];
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_STEPS deep
static void follow(struct search *search, uint32_t caller, unsigned level)
{
    const struct edge_change *branches[MOST_BRANCHES + 1];
    size_t count = find_branches(search, caller, branches);
    if (count && search->steps.count) {
        struct trail_step *above = vector_last(&search->steps);
        above->is_end = false;
        above->passes_on = count == 1 && share_of(search, branches[0]) >=
                                             nearly_all * share_of(search, above->call);
    }
    bool forks = count > 1;
    for (size_t i = 0; i < count && search->steps.count < MOST_STEPS; i++) {
        vector_push(&search->steps, (struct trail_step){branches[i], level + forks,
                                                        .is_branch = forks, .is_end = true});
        if (!leads_further(search, branches[i]))
            continue;
        search->explained[branches[i]->edge.callee] = true;
        follow(search, branches[i]->edge.callee, level + forks);
    }
}

trail trail_find(const struct diff *diff, size_t metric)
{
    struct search search = {diff, metric, .total = change_difference(&diff->totals[metric])};
    if (diff->in_shares || (int)metric == diff->calls_metric || search.total == 0 ||
        metric_is_net_memory(&diff->metrics[metric]) ||
        diff->totals[metric].verdict == VERDICT_NOISE)
        return search.steps;
    search.explained = xcalloc(diff->functions.count, sizeof *search.explained);
    follow(&search, NO_ID, 0);
    free(search.explained);
    for (size_t i = 1; i + 1 < search.steps.count; i++) {
        struct trail_step *step = &search.steps.items[i];
        step->is_relay = step[-1].passes_on && step->passes_on && !step[1].is_end;
    }
    return search.steps;
}

const char *trail_certainty(const struct change *change)
{
    if (change_is_proven(change))
        return "proven";
    return change->is_likely ? "likely" : "unproven";
}
