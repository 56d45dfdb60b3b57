#include "profile/judge.h"

#include <math.h>

#include "profile/mix.h"
#include "profile/namesakes.h"

static const double risk = 0.05;

/* A quantile of Student's t is slow to compute, so they are cached. To keep the cache small,
 * degrees of freedom are capped, and rounded down to a multiple of 1 / FREEDOM_STEPS. */
enum { FREEDOM_STEPS = 8, MOST_FREEDOM = 200 };

enum { FEWEST_RUNS_TO_TRIM = 5 };

/* The chance that one interval may be wrong. */
struct level {
    double risk;
    bool is_unrounded; /* for a few intervals, which need no cache */
    double quantiles[FREEDOM_STEPS * MOST_FREEDOM + 1];
};

/* A second try without the odd runs is a second chance of a false alarm, so it is stricter. */
struct standard {
    struct level plain, trimmed;
};

struct judge {
    struct diff *diff;
    const struct tally *tally;
    size_t slots[PROFILE_MAX_METRICS]; /* the tally's index of each of the diff's metrics */
    bool calls_are_exact;
    struct standard total, alone, among_paths, among_all;
};

/* One subject's values of one metric, in the groups of runs that are compared with each other. */
struct evidence {
    uint64_t subject;
    size_t metric, count;
    struct series series[TALLY_MOST_PATHS + 1];
    double weights[TALLY_MOST_PATHS + 1];
};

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
static bool calls_are_exact(const struct judge *judge)
{
    int calls = judge->diff->calls_metric;
    double varying = 0, could_have_split = 1;
    for (uint32_t i = 0; calls >= 0 && i < judge->tally->code->functions.count; i++) {
        struct series series = tally_series(judge->tally, subject_self(i), judge->slots[calls]);
        varying += !is_steady(series);
        could_have_split += !is_steady(series) && could_split(series);
    }
    return varying == 0 || could_have_split * chance_of_clean_split(judge->tally->runs) <= risk / 2;
}

static void set_standard(struct standard *standard, double tests)
{
    standard->plain.risk = risk / fmax(tests, 1);
    standard->trimmed.risk = standard->plain.risk / 2;
}

/* Bonferroni's correction: the risk of a false alarm is divided among all the tests. */
static void share_risk(struct judge *judge)
{
    const struct tally *tally = judge->tally;
    double tests = 0, paths = 0;
    for (size_t i = 0; i < judge->diff->metric_count; i++) {
        size_t slot = judge->slots[i];
        for (uint32_t function = 0; function < tally->code->functions.count; function++) {
            tests += !is_constant(tally_series(tally, subject_self(function), slot));
            if ((int)i != judge->diff->calls_metric)
                tests += !is_constant(tally_series(tally, subject_inclusive(function), slot));
        }
        vector_each (edge, &tally->edges)
            tests += !is_constant(tally_series(tally, subject_edge(*edge), slot));
    }
    vector_each (path, &judge->diff->paths)
        paths += mix_can_compare(path);
    set_standard(&judge->total, 1);
    judge->total.plain.is_unrounded = true;
    set_standard(&judge->alone, 1);
    set_standard(&judge->among_paths, paths);
    set_standard(&judge->among_all, tests);
}

static bool counts_calls(const struct judge *judge, const struct evidence *evidence)
{
    const struct diff *diff = judge->diff;
    bool is_estimate = evidence->subject == SUBJECT_TOTAL
                           ? diff->total_is_estimate[evidence->metric]
                           : diff->chose_by_estimate;
    return (int)evidence->metric == diff->calls_metric && judge->calls_are_exact &&
           !diff->in_shares && !is_estimate;
}

/* The smallest variance to assume for a series. Values are whole numbers, so a few runs can agree
 * by luck and seem to have no noise. */
static double least_variance(const struct judge *judge, const struct evidence *evidence,
                             struct series series)
{
    const struct tally *tally = judge->tally;
    if (is_constant(series) || evidence->subject == SUBJECT_TOTAL)
        return 0;
    if (!tally->in_shares && (int)evidence->metric == judge->diff->calls_metric)
        return counts_calls(judge, evidence) && is_steady(series) ? 0 : 0.25;
    if (!tally->in_shares)
        return 1;
    double share = (series.sides[BEFORE].mean + series.sides[AFTER].mean) / 2;
    double samples = fmin(tally->samples[BEFORE] / tally->runs[BEFORE],
                          tally->samples[AFTER] / tally->runs[AFTER]);
    return share * (100 - share) / fmax(samples, 1);
}

static double margin_of(struct level *level, struct spread spread)
{
    if (spread.error == 0)
        return 0;
    if (level->is_unrounded)
        return t_quantile(level->risk, spread.degrees_of_freedom) * spread.error;
    size_t step = (size_t)(fmin(spread.degrees_of_freedom + 1e-9, MOST_FREEDOM) * FREEDOM_STEPS);
    if (level->quantiles[step] == 0)
        level->quantiles[step] = t_quantile(level->risk, (double)step / FREEDOM_STEPS);
    return level->quantiles[step] * spread.error;
}

static bool has_odd_run(struct series series)
{
    struct moments before = series.sides[BEFORE], after = series.sides[AFTER];
    return fmin(before.count, after.count) >= FEWEST_RUNS_TO_TRIM &&
           (moments_have_outlier(before) || moments_have_outlier(after));
}

/* `margin` is half the interval's width, or NAN if it is unknown. */
static void set_interval(struct change *change, double margin)
{
    change->low = change_difference(change) - margin;
    change->high = change_difference(change) + margin;
    change->verdict = isnan(margin) ? VERDICT_UNPROVEN : VERDICT_NOISE;
    if (change->low > 0 || change->high < 0)
        change->verdict = change->low > 0 ? VERDICT_GREW : VERDICT_SHRANK;
}

/* Takes the wider of Welch's and Student's intervals. Welch's is too narrow when one side has few
 * runs and they happen to agree, as skewed times often do. Student's is right in just that case. */
static struct change run_test(const struct judge *judge, const struct evidence *evidence,
                              struct level *level, bool trim)
{
    struct change change = {0};
    struct spread welch = {0}, student = {0};
    for (size_t i = 0; i < evidence->count; i++) {
        struct series series = evidence->series[i];
        struct moments before = series.sides[BEFORE], after = series.sides[AFTER];
        double weight = evidence->weights[i], least = least_variance(judge, evidence, series);
        if (trim && has_odd_run(series)) {
            before = moments_trim(before);
            after = moments_trim(after);
            least = fmax(least, 0.25);
            change.is_trimmed = true;
        }
        change.before += weight * before.mean;
        change.after += weight * after.mean;
        welch = spread_add(welch, welch_spread(before, after, least), weight);
        student = spread_add(student, student_spread(before, after, least), weight);
    }
    set_interval(&change, fmax(margin_of(level, welch), margin_of(level, student)));
    return change;
}

/* Unless each side has several runs, only a change in calls can be proven, because calls are
 * counted exactly and times are noisy. */
static struct change judge_without_interval(const struct judge *judge,
                                            const struct evidence *evidence)
{
    struct change change = {0};
    bool is_exact = counts_calls(judge, evidence);
    for (size_t i = 0; i < evidence->count; i++) {
        change.before += evidence->weights[i] * evidence->series[i].sides[BEFORE].mean;
        change.after += evidence->weights[i] * evidence->series[i].sides[AFTER].mean;
        is_exact &= is_steady(evidence->series[i]);
    }
    set_interval(&change, is_exact ? 0 : NAN);
    change.low = change.high = NAN;
    return change;
}

static struct change weigh(const struct judge *judge, const struct evidence *evidence,
                           struct standard *standard)
{
    if (!judge->diff->has_intervals)
        return judge_without_interval(judge, evidence);
    struct change plain = run_test(judge, evidence, &standard->plain, false);
    if (change_is_proven(&plain))
        return plain;
    struct change trimmed = run_test(judge, evidence, &standard->trimmed, true);
    return change_is_proven(&trimmed) ? trimmed : plain;
}

/* To call a change noise says that it can be ignored, which is not known of a large one. */
static void doubt_if_large(struct change *change, double total)
{
    double size = fabs(change_difference(change));
    bool is_large =
        size >= 0.05 * total || (size >= 0.01 * total && size >= 0.25 * fabs(change->before));
    if (change->verdict == VERDICT_NOISE && size > 0 && is_large)
        change->verdict = VERDICT_UNPROVEN;
}

static void add_evidence(struct evidence *evidence, struct series series, double weight)
{
    evidence->series[evidence->count] = series;
    evidence->weights[evidence->count++] = weight;
}

/* Fills `evidence` in place, since it is large and mostly unused. */
static void gather(const struct judge *judge, uint64_t subject, size_t metric, bool by_path,
                   struct evidence *evidence)
{
    const struct diff *diff = judge->diff;
    evidence->subject = subject;
    evidence->metric = metric;
    evidence->count = 0;
    if (!by_path)
        add_evidence(evidence, tally_series(judge->tally, subject, judge->slots[metric]), 1);
    for (size_t i = 0; by_path && i < diff->paths.count; i++)
        if (diff->paths.items[i].weight > 0)
            add_evidence(evidence,
                         tally_path_series(judge->tally, i, subject, judge->slots[metric]),
                         diff->paths.items[i].weight);
}

static struct change judge_change(struct judge *judge, uint64_t subject, size_t metric)
{
    struct diff *diff = judge->diff;
    bool is_total = subject == SUBJECT_TOTAL;
    struct standard *standard = is_total ? &judge->total : &judge->among_all;
    struct evidence evidence;
    gather(judge, subject, metric, diff->by_path, &evidence);
    struct change change = weigh(judge, &evidence, standard);

    const struct change *total = is_total ? &change : &diff->totals[metric];
    doubt_if_large(&change, diff->in_shares && !is_total ? 100 : fabs(total->before));
    if (!change_is_proven(&change) && change_is_proven(total) && diff->has_intervals) {
        struct change alone = weigh(judge, &evidence, &judge->alone);
        change.is_likely =
            change_is_proven(&alone) && change_difference(&alone) * change_difference(&change) > 0;
    }

    if (is_total && diff->total_is_estimate[metric])
        change.verdict = VERDICT_UNPROVEN;

    if (change.is_trimmed || (diff->by_path && diff->mixes_differ)) {
        struct change *plain = arena_alloc(&diff->arena, sizeof *plain);
        gather(judge, subject, metric, false, &evidence);
        *plain = diff->has_intervals ? run_test(judge, &evidence, &standard->plain, false)
                                     : judge_without_interval(judge, &evidence);
        change.of_all_runs = plain;
    }
    return change;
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

static const struct change *judge_subject(struct judge *judge, uint64_t subject)
{
    struct diff *diff = judge->diff;
    struct change *changes = arena_alloc(&diff->arena, diff->metric_count * sizeof *changes);
    for (size_t i = 0; i < diff->metric_count; i++)
        changes[i] = judge_change(judge, subject, i);
    settle_new_or_gone(diff, changes);
    return changes;
}

/* A root that holds all of the total is as sure as the total, which is not one test among many. */
static const struct change *judge_edge(struct judge *judge, struct edge edge)
{
    const struct diff *diff = judge->diff;
    const struct change *changes = judge_subject(judge, subject_edge(edge));
    bool is_total = edge.caller == NO_ID && !diff->in_shares && !diff->chose_by_estimate;
    for (size_t i = 0; is_total && i < diff->metric_count; i++) {
        if ((int)i == diff->calls_metric)
            continue;
        struct series root = tally_series(judge->tally, subject_edge(edge), judge->slots[i]);
        struct series total = tally_series(judge->tally, SUBJECT_TOTAL, judge->slots[i]);
        for (int side = BEFORE; side <= AFTER; side++)
            is_total &= fabs(root.sides[side].mean - total.sides[side].mean) < 1e-3;
    }
    if (!is_total)
        return changes;
    struct change *root = arena_alloc(&judge->diff->arena, diff->metric_count * sizeof *root);
    for (size_t i = 0; i < diff->metric_count; i++)
        root[i] = (int)i == diff->calls_metric ? changes[i] : diff->totals[i];
    return root;
}

static struct change judge_path(struct judge *judge, size_t path, size_t metric)
{
    struct evidence evidence = {.subject = SUBJECT_TOTAL, .metric = metric};
    add_evidence(&evidence,
                 tally_path_series(judge->tally, path, SUBJECT_TOTAL, judge->slots[metric]), 1);
    if (!mix_can_compare(&judge->diff->paths.items[path])) {
        const struct moments *sides = evidence.series[0].sides;
        return (struct change){
            .before = sides[BEFORE].mean, .after = sides[AFTER].mean, .low = NAN, .high = NAN};
    }
    struct change change = weigh(judge, &evidence, &judge->among_paths);
    doubt_if_large(&change, fabs(change.before));
    return change;
}

void judge_changes(struct diff *diff)
{
    struct judge *judge = xcalloc(1, sizeof *judge);
    judge->diff = diff;
    judge->tally = diff->tally;
    for (size_t i = 0; i < diff->metric_count; i++)
        judge->slots[i] = string_table_find(&diff->tally->metrics, diff->metrics[i].name);
    judge->calls_are_exact = calls_are_exact(judge);
    share_risk(judge);

    memcpy(diff->totals, judge_subject(judge, SUBJECT_TOTAL),
           diff->metric_count * sizeof *diff->totals);
    for (size_t path = 0; path < diff->paths.count; path++)
        for (size_t i = 0; i < diff->metric_count; i++)
            diff->paths.items[path].totals[i] = judge_path(judge, path, i);
    const struct str *titles = profile_titles(&diff->code, &diff->arena);
    for (uint32_t id = 0; id < diff->code.functions.count; id++)
        vector_push(&diff->functions,
                    (struct function_change){id, profile_name(&diff->code, id), titles[id],
                                             judge_subject(judge, subject_self(id)),
                                             judge_subject(judge, subject_inclusive(id))});
    vector_each (edge, &diff->tally->edges)
        vector_push(&diff->edges, (struct edge_change){*edge, judge_edge(judge, *edge)});
    free(judge);
}
