#include "profile/diff.h"

#include <math.h>

#include "profile/bounds.h"
#include "profile/copy.h"
#include "profile/judge.h"
#include "profile/merge.h"
#include "profile/metric.h"
#include "profile/mix.h"
#include "profile/namesakes.h"
#include "profile/summary.h"
#include "profile/tally.h"

/* The same runs with their namesakes merged, in case some run can't tell those apart. */
struct tally_by_name {
    struct tally tally;
    struct profile code;
};

void diff_init(struct diff *diff)
{
    *diff = (struct diff){.calls_metric = -1, .tally = xcalloc(1, sizeof *diff->tally)};
    profile_init(&diff->code, PROFILE_TREE);
    diff->tally->code = &diff->code;
    profile_init(&diff->sums[BEFORE], PROFILE_TREE);
    profile_init(&diff->sums[AFTER], PROFILE_TREE);
}

void diff_deinit(struct diff *diff)
{
    profile_deinit(&diff->sums[BEFORE]);
    profile_deinit(&diff->sums[AFTER]);
    vector_deinit(&diff->functions);
    vector_deinit(&diff->edges);
    vector_deinit(&diff->paths);
    vector_deinit(&diff->notes);
    string_table_deinit(&diff->estimated_totals);
    profile_deinit(&diff->code);
    tally_deinit(diff->tally);
    free(diff->tally);
    if (diff->by_name) {
        tally_deinit(&diff->by_name->tally);
        profile_deinit(&diff->by_name->code);
        free(diff->by_name);
    }
    arena_deinit(&diff->arena);
}

static bool brings_namesakes(const struct diff *diff, const struct profile *run)
{
    bool brings = profile_has_namesakes(run);
    uint32_t *matches = profile_match_functions(&diff->code, run, MATCH_TO_COMPARE);
    for (uint32_t id = 0; !brings && id < run->functions.count; id++)
        brings = matches[id] == NO_ID &&
                 profile_find_function(&diff->code, profile_name(run, id)) != NO_ID;
    free(matches);
    return brings;
}

static struct error *add_by_name(struct diff *diff, enum side side, const struct profile *run,
                                 const int64_t *totals)
{
    if (!diff->by_name) {
        if (!brings_namesakes(diff, run))
            return NULL;
        diff->by_name = xmalloc(sizeof *diff->by_name);
        profile_init(&diff->by_name->code, PROFILE_TREE);
        for (uint32_t id = 0; id < diff->code.functions.count; id++)
            profile_function(&diff->by_name->code, profile_name(&diff->code, id));
        tally_copy(diff->tally, &diff->by_name->tally);
        diff->by_name->tally.code = &diff->by_name->code;
        diff->by_name->tally.by_name = true;
    }
    struct profile names;
    struct error *error = profile_reduce(run, GRAIN_NAMES, &names);
    if (!error)
        error = tally_add(&diff->by_name->tally, side, &names, totals);
    profile_deinit(&names);
    return error;
}

/* Whether a function of one of the sums may stand for several namesakes of the other's. */
static bool blurs_namesakes(const struct diff *diff, const struct profile *sum)
{
    vector_each (function, &sum->functions) {
        uint32_t first = profile_find_function(&diff->code, function->name);
        if (function->kind == CODE_UNKNOWN &&
            (function->file.size == 0 || function->line_is_sampled) && first != NO_ID &&
            profile_next_namesake(&diff->code, first) != NO_ID)
            return true;
    }
    return false;
}

static void switch_to_names(struct diff *diff)
{
    for (int side = BEFORE; side <= AFTER; side++) {
        struct profile whole = diff->sums[side];
        /* Nothing can overflow: each run has been added up already. */
        error_free(profile_reduce(&whole, GRAIN_NAMES, &diff->sums[side]));
        profile_deinit(&whole);
    }
    struct tally_by_name apart = {*diff->tally, diff->code};
    *diff->tally = diff->by_name->tally;
    diff->code = diff->by_name->code;
    diff->tally->code = &diff->code;
    *diff->by_name = apart;
    profile_add_note(&diff->sums[BEFORE],
                     STR("functions are compared by name alone, since not every "
                         "profile tells those of one name apart"));
}

static struct error *add_run(struct diff *diff, enum side side, const struct profile *run,
                             const int64_t *totals)
{
    struct error *error = profile_check_units(&diff->sums[!side], run);
    if (!error)
        error = profile_merge(&diff->sums[side], run);
    if (!error)
        error = add_by_name(diff, side, run, totals);
    return error ? error : tally_add(diff->tally, side, run, totals);
}

struct error *diff_add_run(struct diff *diff, enum side side, const struct profile *run)
{
    return add_run(diff, side, run, NULL);
}

/* The part's chains are estimated, but the run's own pairs may still settle its totals. */
static struct error *add_estimated_part(struct diff *diff, enum side side,
                                        const struct profile *run, const struct profile *part,
                                        const struct filter *filter)
{
    struct bounds bounds[PROFILE_MAX_METRICS];
    struct summary summary;
    struct error *error = summary_init(&summary, part);
    uint8_t *marks = filter_mark_functions(filter, run);
    if (!error)
        error = bounds_of_part(run, marks, bounds);
    for (size_t i = 0; !error && i < run->metric_count; i++) {
        if (bounds[i].low == bounds[i].high && !run->estimated)
            summary.totals[i] = (int64_t)bounds[i].low;
        else
            string_table_intern(&diff->estimated_totals, run->metrics[i].name);
    }
    diff->chose_by_estimate = true;
    if (!error)
        error = add_run(diff, side, part, summary.totals);
    free(marks);
    summary_deinit(&summary);
    return error;
}

struct error *diff_add_part(struct diff *diff, enum side side, const struct profile *run,
                            const struct filter *filter)
{
    if (!filter_has_functions(filter))
        return diff_add_run(diff, side, run);
    struct profile part;
    struct error *error = filter_by_functions(filter, run, &part);
    if (!error)
        error = part.estimated && filter_chooses_chains(filter)
                    ? add_estimated_part(diff, side, run, &part, filter)
                    : diff_add_run(diff, side, &part);
    profile_deinit(&part);
    return error;
}

static void choose_metrics(struct diff *diff)
{
    const struct profile *before = &diff->sums[BEFORE];
    for (size_t i = 0; i < before->metric_count; i++) {
        struct metric metric = before->metrics[i];
        if (profile_find_metric(&diff->sums[AFTER], metric.name) < 0)
            continue;
        if (str_equal(metric.name, METRIC_CALLS))
            diff->calls_metric = (int)diff->metric_count;
        diff->total_is_estimate[diff->metric_count] =
            string_table_find(&diff->estimated_totals, metric.name) != NO_ID;
        diff->metrics[diff->metric_count++] = metric;
    }
}

/* Whether recursive calls are named "f@1". They are in a graph, and in a tree estimated from
 * one. */
static bool marks_recursion(const struct profile *profile)
{
    return profile->shape == PROFILE_GRAPH || profile->estimated;
}

static void gather_notes(struct diff *diff)
{
    const struct profile *before = &diff->sums[BEFORE], *after = &diff->sums[AFTER];
    vector_each (note, &before->notes)
        vector_push(&diff->notes, arena_printf(&diff->arena, "before: %.*s", STR_ARG(*note)));
    vector_each (note, &after->notes)
        vector_push(&diff->notes, arena_printf(&diff->arena, "after: %.*s", STR_ARG(*note)));
    if (before->estimated || after->estimated)
        vector_push(&diff->notes,
                    STR("call chains are estimated, and so are the values chosen by them: a "
                        "function may be under the wrong caller; 'xhstack run --paths' gives exact "
                        "chains"));
    if (marks_recursion(before) != marks_recursion(after))
        vector_push(&diff->notes,
                    STR("only one side names recursive calls apart, as f@1, so recursive functions "
                        "seem to change; convert both to .xhprof to compare those"));
    if ((double)(before->runs + after->runs) > diff->tally->runs[BEFORE] + diff->tally->runs[AFTER])
        vector_push(&diff->notes, STR("runs that were merged into one file count as one run, their "
                                      "average; give the runs themselves to prove more"));
    if (diff->metric_count < before->metric_count || diff->metric_count < after->metric_count)
        vector_push(&diff->notes, STR("metrics that only one side has are left out"));
    struct str modes[] = {profile_fact(before, STR("mode")), profile_fact(after, STR("mode"))};
    if (modes[0].size && modes[1].size && !str_equal(modes[0], modes[1]))
        vector_push(&diff->notes, STR("the two sides were recorded in different modes"));
    if (diff->in_shares)
        vector_push(&diff->notes,
                    STR("the total follows how long the recordings ran, so functions are compared "
                        "by their shares of it; when one share grows, the others shrink"));
    if (diff->tally->rescaled)
        vector_push(&diff->notes,
                    STR("the sampling rates differ, so totals of samples are scaled to the first"));
}

void diff_finish(struct diff *diff)
{
    if (diff->by_name &&
        (blurs_namesakes(diff, &diff->sums[BEFORE]) || blurs_namesakes(diff, &diff->sums[AFTER])))
        switch_to_names(diff);
    diff->has_intervals = diff->tally->runs[BEFORE] > 1 && diff->tally->runs[AFTER] > 1;
    diff->in_shares = diff->tally->in_shares;
    choose_metrics(diff);
    mix_choose(diff);
    gather_notes(diff);
    judge_changes(diff);
}

static bool is_over(const struct change *change, double percent)
{
    /* The means have rounding errors, and growth of exactly `percent` must not count as more. */
    return 100 * change_difference(change) > (percent + 1e-9) * fabs(change->before);
}

bool change_exceeds(const struct change *change, double percent)
{
    return change->verdict == VERDICT_GREW && is_over(change, percent);
}

enum gate diff_gate(const struct diff *diff, size_t metric, double percent)
{
    if (diff->total_is_estimate[metric])
        return GATE_ESTIMATED;
    if (!is_over(&diff->totals[metric], percent))
        return GATE_PASSED;
    /* One path's noise must not hide what is proven of another. */
    bool is_proven = diff->totals[metric].verdict == VERDICT_GREW;
    vector_each (path, &diff->paths)
        is_proven |= change_exceeds(&path->totals[metric], percent);
    return is_proven ? GATE_FAILED : GATE_UNPROVEN;
}
