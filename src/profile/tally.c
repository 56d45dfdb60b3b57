#include "profile/tally.h"

#include "profile/copy.h"
#include "profile/runs.h"
#include "profile/summary.h"

void tally_deinit(struct tally *tally)
{
    string_table_deinit(&tally->metrics);
    vector_deinit(&tally->series);
}

void tally_copy(const struct tally *tally, struct tally *copy)
{
    *copy = *tally;
    copy->metrics = (struct string_table){0};
    vector_each (name, &tally->metrics.strings)
        string_table_intern(&copy->metrics, *name);
    copy->series.items = NULL;
    copy->series.count = copy->series.capacity = 0;
    vector_each (series, &tally->series)
        vector_push(&copy->series, *series);
}

static size_t place(const struct tally *tally, size_t function, size_t metric, enum extent extent)
{
    return (function * tally->metrics.strings.count + metric) * 2 + extent;
}

static void adopt_metrics(struct tally *tally, const struct profile *run)
{
    for (size_t i = 0; i < run->metric_count; i++)
        string_table_intern(&tally->metrics, run->metrics[i].name);
    tally->in_shares =
        profile_find_metric(run, METRIC_SAMPLES) >= 0 && !profile_is_sampled_run(run);
}

static double at_first_rate(struct tally *tally, const struct profile *run, double samples)
{
    if (tally->period_ns == 0)
        tally->period_ns = run->period_ns;
    if (run->period_ns == 0 || run->period_ns == tally->period_ns)
        return samples;
    tally->rescaled = true;
    return samples * (double)run->period_ns / (double)tally->period_ns;
}

/* The division comes last, so that equal shares or averages come out exactly equal in floating
 * point. */
static double comparable(struct tally *tally, const struct summary *summary, size_t column,
                         const int64_t *values)
{
    double value = (double)values[column], total = (double)summary->totals[column];
    if (!tally->in_shares && str_equal(summary->profile->metrics[column].name, METRIC_SAMPLES))
        value = at_first_rate(tally, summary->profile, value);
    if (!tally->in_shares)
        return value / (double)summary->profile->runs;
    return total == 0 ? 0 : 100 * value / total;
}

static void add_metric(struct tally *tally, enum side side, const struct summary *summary,
                       const uint32_t *functions, size_t column)
{
    const struct profile *run = summary->profile;
    uint32_t metric = string_table_find(&tally->metrics, run->metrics[column].name);
    if (metric == NO_ID)
        return;
    double total = (double)summary->totals[column];
    if (str_equal(run->metrics[column].name, METRIC_SAMPLES)) {
        tally->samples[side] += total;
        total = at_first_rate(tally, run, total);
    }
    moments_add(&tally->totals[metric].sides[side], total / (double)run->runs, 1);
    for (size_t i = 0; i < summary->functions.count; i++) {
        uint32_t function = summary->functions.items[i];
        struct series *series =
            &tally->series.items[place(tally, functions[function], metric, SELF)];
        moments_add(&series[SELF].sides[side],
                    comparable(tally, summary, column, summary_self(summary, function)), 1);
        moments_add(&series[INCLUSIVE].sides[side],
                    comparable(tally, summary, column, summary_inclusive(summary, function)), 1);
    }
}

/* Returns the tally's index for each of the run's functions; release it with free(). */
static uint32_t *find_functions(struct tally *tally, const struct profile *run)
{
    if (!tally->by_name)
        return profile_adopt_functions(tally->code, run, MATCH_TO_COMPARE);
    uint32_t *functions = xcalloc(run->functions.count, sizeof *functions);
    for (uint32_t id = 0; id < run->functions.count; id++)
        functions[id] = profile_function(tally->code, profile_name(run, id));
    return functions;
}

static void add_summary(struct tally *tally, enum side side, const struct summary *summary)
{
    const struct profile *run = summary->profile;
    if (tally->metrics.strings.count == 0)
        adopt_metrics(tally, run);
    uint32_t *functions = find_functions(tally, run);
    while (tally->series.count < place(tally, tally->code->functions.count, 0, SELF))
        vector_push(&tally->series, (struct series){0});
    for (size_t column = 0; column < run->metric_count; column++)
        add_metric(tally, side, summary, functions, column);
    tally->runs[side]++;
    free(functions);
}

struct error *tally_add(struct tally *tally, enum side side, const struct profile *run)
{
    struct summary summary;
    struct error *error = summary_init(&summary, run);
    if (!error)
        add_summary(tally, side, &summary);
    summary_deinit(&summary);
    return error;
}

struct series tally_series(const struct tally *tally, size_t function, size_t metric,
                           enum extent extent)
{
    struct series series = tally->series.items[place(tally, function, metric, extent)];
    for (int side = BEFORE; side <= AFTER; side++)
        moments_add(&series.sides[side], 0, tally->runs[side] - series.sides[side].count);
    return series;
}
