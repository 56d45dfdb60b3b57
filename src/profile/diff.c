#include "profile/diff.h"

#include <math.h>

#include "profile/copy.h"
#include "profile/merge.h"
#include "profile/metric.h"
#include "profile/namesakes.h"
#include "profile/tally.h"

static const double risk = 0.05;

/* A quantile of Student's t is slow to compute, so they are cached. To keep the cache small,
 * degrees of freedom are capped, and rounded down to a multiple of 1 / FREEDOM_STEPS. */
enum { FREEDOM_STEPS = 8, MOST_FREEDOM = 200 };

struct comparison {
    const struct diff *diff;
    const struct tally *tally;
    size_t slots[PROFILE_MAX_METRICS]; /* the tally's index of each of the diff's metrics */
    double risk_each;                  /* the chance that any one interval may be wrong */
    bool calls_are_exact;
    double quantiles[FREEDOM_STEPS * MOST_FREEDOM + 1];
};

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
    vector_deinit(&diff->notes);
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

static struct error *add_by_name(struct diff *diff, enum side side, const struct profile *run)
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
        error = tally_add(&diff->by_name->tally, side, &names);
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

struct error *diff_add_run(struct diff *diff, enum side side, const struct profile *run)
{
    struct error *error = profile_check_units(&diff->sums[!side], run);
    if (!error)
        error = profile_merge(&diff->sums[side], run);
    if (!error)
        error = add_by_name(diff, side, run);
    return error ? error : tally_add(diff->tally, side, run);
}

static void choose_metrics(struct diff *diff, struct comparison *comparison)
{
    const struct profile *before = &diff->sums[BEFORE];
    for (size_t i = 0; i < before->metric_count; i++) {
        struct metric metric = before->metrics[i];
        if (profile_find_metric(&diff->sums[AFTER], metric.name) < 0)
            continue;
        if (str_equal(metric.name, METRIC_CALLS))
            diff->calls_metric = (int)diff->metric_count;
        comparison->slots[diff->metric_count] =
            string_table_find(&diff->tally->metrics, metric.name);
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
                    STR("call chains are estimated, and so are the values chosen by them"));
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

static bool is_steady(struct series series)
{
    return series.sides[BEFORE].squares == 0 && series.sides[AFTER].squares == 0;
}

static bool is_constant(struct series series)
{
    return is_steady(series) && series.sides[BEFORE].mean == series.sides[AFTER].mean;
}

/* A "clean split" is a series with only two values, where every run before has one and every run
 * after has the other. This is the probability that such a series splits cleanly by pure chance. */
static double chance_of_clean_split(const double runs[2])
{
    return 2 * exp(lgamma(runs[BEFORE] + 1) + lgamma(runs[AFTER] + 1) -
                   lgamma(runs[BEFORE] + runs[AFTER] + 1));
}

/* Whether the series would be a clean split if its values had come in another order. */
static bool could_split(struct series series)
{
    struct moments a = series.sides[BEFORE], b = series.sides[AFTER];
    double lowest = fmin(a.lowest, b.lowest), highest = fmax(a.highest, b.highest);
    double sum = a.mean * a.count + b.mean * b.count;
    return fabs(sum - lowest * a.count - highest * b.count) < 0.5 ||
           fabs(sum - highest * a.count - lowest * b.count) < 0.5;
}

/* Whether a count of calls that never varies within a side can be taken as exact. It might instead
 * be a noisy count that split cleanly by chance. To estimate that risk, we count the functions
 * whose calls do vary and could have split so, plus one for a function that may have done it. */
static bool calls_are_exact(const struct comparison *comparison)
{
    int calls = comparison->diff->calls_metric;
    double varying = 0, could_have_split = 1;
    for (size_t i = 0; calls >= 0 && i < comparison->tally->code->functions.count; i++) {
        struct series series = tally_series(comparison->tally, i, comparison->slots[calls], SELF);
        varying += !is_steady(series);
        could_have_split += !is_steady(series) && could_split(series);
    }
    return varying == 0 ||
           could_have_split * chance_of_clean_split(comparison->tally->runs) <= risk / 2;
}

/* Bonferroni's correction: the risk of a false alarm is divided among all the tests. */
static void share_risk(struct comparison *comparison)
{
    const struct diff *diff = comparison->diff;
    double tests = 0;
    for (size_t function = 0; function < comparison->tally->code->functions.count; function++) {
        for (size_t i = 0; i < diff->metric_count; i++) {
            struct series self =
                tally_series(comparison->tally, function, comparison->slots[i], SELF);
            tests += !is_constant(self);
            if ((int)i != diff->calls_metric)
                tests += !is_constant(
                    tally_series(comparison->tally, function, comparison->slots[i], INCLUSIVE));
        }
    }
    comparison->risk_each = risk / fmax(tests, 1);
}

/* The smallest variance to assume for a series. Values are whole numbers, so a few runs can agree
 * by luck and seem to have no noise. */
static double least_variance(const struct comparison *comparison, size_t metric,
                             struct series series)
{
    const struct tally *tally = comparison->tally;
    if (is_constant(series))
        return 0;
    if (!tally->in_shares && (int)metric == comparison->diff->calls_metric)
        return comparison->calls_are_exact && is_steady(series) ? 0 : 0.25;
    if (!tally->in_shares)
        return 1;
    double share = (series.sides[BEFORE].mean + series.sides[AFTER].mean) / 2;
    double samples = fmin(tally->samples[BEFORE] / tally->runs[BEFORE],
                          tally->samples[AFTER] / tally->runs[AFTER]);
    return share * (100 - share) / fmax(samples, 1);
}

static double margin_of(struct comparison *comparison, struct spread spread)
{
    size_t step = (size_t)(fmin(spread.degrees_of_freedom + 1e-9, MOST_FREEDOM) * FREEDOM_STEPS);
    if (comparison->quantiles[step] == 0)
        comparison->quantiles[step] =
            t_quantile(comparison->risk_each, (double)step / FREEDOM_STEPS);
    return comparison->quantiles[step] * spread.error;
}

/* `margin` is half the interval's width, or NAN if it is unknown. */
static struct change change_within(struct series series, double margin)
{
    double before = series.sides[BEFORE].mean, after = series.sides[AFTER].mean;
    struct change change = {before, after, after - before - margin, after - before + margin,
                            isnan(margin) ? VERDICT_UNPROVEN : VERDICT_NOISE};
    if (change.low > 0 || change.high < 0)
        change.verdict = after > before ? VERDICT_GREW : VERDICT_SHRANK;
    return change;
}

/* Unless each side has several runs, only a change in calls can be proven, because calls are
 * counted exactly and times are noisy. */
static struct change judge_without_interval(const struct comparison *comparison, size_t metric,
                                            struct series series)
{
    bool counted = (int)metric == comparison->diff->calls_metric && comparison->calls_are_exact &&
                   !comparison->diff->in_shares;
    struct change change = change_within(series, counted && is_steady(series) ? 0 : NAN);
    change.low = change.high = NAN;
    return change;
}

static struct change judge_total(const struct comparison *comparison, size_t metric)
{
    struct series series = comparison->tally->totals[comparison->slots[metric]];
    if (!comparison->diff->has_intervals)
        return judge_without_interval(comparison, metric, series);
    struct spread spread = welch_spread(series.sides[BEFORE], series.sides[AFTER], 0);
    return change_within(series, t_quantile(risk, spread.degrees_of_freedom) * spread.error);
}

/* Takes the wider of Welch's and Student's intervals. At the very small risk that each function
 * gets, Welch's is too narrow when one side has few runs and they happen to agree. Student's is
 * right in just that case. */
static struct change judge_function(struct comparison *comparison, size_t function, size_t metric,
                                    enum extent extent)
{
    struct series series =
        tally_series(comparison->tally, function, comparison->slots[metric], extent);
    if (!comparison->diff->has_intervals)
        return judge_without_interval(comparison, metric, series);
    struct moments before = series.sides[BEFORE], after = series.sides[AFTER];
    double least = least_variance(comparison, metric, series);
    return change_within(series, fmax(margin_of(comparison, welch_spread(before, after, least)),
                                      margin_of(comparison, student_spread(before, after, least))));
}

/* If the calls prove that a function is new, its time has grown, however noisy that time is.
 * Likewise, the time of a function that is gone has shrunk. */
static void settle_new_or_gone(const struct diff *diff, struct change *changes)
{
    if (diff->calls_metric < 0 || !diff->has_intervals)
        return;
    struct change calls = changes[diff->calls_metric];
    bool is_new = calls.verdict == VERDICT_GREW && calls.before == 0;
    bool is_gone = calls.verdict == VERDICT_SHRANK && calls.after == 0;
    for (size_t i = 0; i < diff->metric_count; i++) {
        struct change *change = &changes[i];
        if (diff->metrics[i].unit == UNIT_BYTES)
            continue;
        if (is_new && change->after > 0) {
            change->low = fmax(change->low, 0);
            change->verdict = VERDICT_GREW;
        } else if (is_gone && change->before > 0) {
            change->high = fmin(change->high, 0);
            change->verdict = VERDICT_SHRANK;
        }
    }
}

void diff_finish(struct diff *diff)
{
    if (diff->by_name &&
        (blurs_namesakes(diff, &diff->sums[BEFORE]) || blurs_namesakes(diff, &diff->sums[AFTER])))
        switch_to_names(diff);
    const struct tally *tally = diff->tally;
    struct comparison comparison = {.diff = diff, .tally = tally};
    diff->has_intervals = tally->runs[BEFORE] > 1 && tally->runs[AFTER] > 1;
    diff->in_shares = tally->in_shares;
    choose_metrics(diff, &comparison);
    gather_notes(diff);
    share_risk(&comparison);
    comparison.calls_are_exact = calls_are_exact(&comparison);

    size_t width = diff->metric_count;
    for (size_t i = 0; i < width; i++)
        diff->totals[i] = judge_total(&comparison, i);
    const struct str *titles = profile_titles(&diff->code, &diff->arena);
    for (uint32_t function = 0; function < diff->code.functions.count; function++) {
        struct change *changes = arena_alloc(&diff->arena, 2 * width * sizeof *changes);
        for (size_t i = 0; i < width; i++) {
            changes[i] = judge_function(&comparison, function, i, SELF);
            changes[width + i] = judge_function(&comparison, function, i, INCLUSIVE);
        }
        settle_new_or_gone(diff, changes);
        settle_new_or_gone(diff, changes + width);
        vector_push(&diff->functions,
                    (struct function_change){function, profile_name(&diff->code, function),
                                             titles[function], changes, changes + width});
    }
}

bool change_exceeds(const struct change *change, double percent)
{
    /* The means have rounding errors, and growth of exactly `percent` must not count as more. */
    double limit = (percent + 1e-9) * fabs(change->before);
    return change->verdict == VERDICT_GREW && 100 * (change->after - change->before) > limit;
}
