#include "profile/tally.h"

#include "profile/copy.h"
#include "profile/runs.h"
#include "profile/summary.h"

void tally_deinit(struct tally *tally)
{
    for (size_t path = 0; path < tally->paths.strings.count; path++) {
        id_map_deinit(&tally->strata[path].rows);
        vector_deinit(&tally->strata[path].series);
    }
    string_table_deinit(&tally->metrics);
    string_table_deinit(&tally->paths);
    vector_deinit(&tally->edges);
    id_map_deinit(&tally->edge_ids);
}

static void add_edge(struct tally *tally, struct edge edge)
{
    uint32_t fresh = (uint32_t)tally->edges.count;
    if (id_map_intern(&tally->edge_ids, subject_edge(edge), fresh) == fresh)
        vector_push(&tally->edges, edge);
}

static struct stratum copy_stratum(const struct stratum *stratum)
{
    struct stratum copy = {.runs = {stratum->runs[BEFORE], stratum->runs[AFTER]}};
    for (size_t i = 0; i < stratum->rows.capacity; i++)
        if (stratum->rows.slots[i].id != NO_ID)
            id_map_set(&copy.rows, stratum->rows.slots[i].key, stratum->rows.slots[i].id);
    vector_each (series, &stratum->series)
        vector_push(&copy.series, *series);
    return copy;
}

void tally_copy(const struct tally *tally, struct tally *copy)
{
    *copy = *tally;
    copy->metrics = copy->paths = (struct string_table){0};
    copy->edge_ids = (struct id_map){0};
    memset(&copy->edges, 0, sizeof copy->edges);
    vector_each (name, &tally->metrics.strings)
        string_table_intern(&copy->metrics, *name);
    vector_each (name, &tally->paths.strings) {
        uint32_t path = string_table_intern(&copy->paths, *name);
        copy->strata[path] = copy_stratum(&tally->strata[path]);
    }
    vector_each (edge, &tally->edges)
        add_edge(copy, *edge);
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

/* One run, while it is being added. */
struct entry {
    struct tally *tally;
    struct stratum *stratum;
    enum side side;
    const struct summary *summary;
    uint32_t metrics[PROFILE_MAX_METRICS]; /* the tally's for each of the run's, or NO_ID */
    int samples_column;
};

/* The division comes last, so that equal shares or averages come out exactly equal in floating
 * point. */
static double comparable(const struct entry *entry, uint64_t subject, size_t column, double value)
{
    const struct profile *run = entry->summary->profile;
    double total = (double)entry->summary->totals[column];
    if (entry->tally->in_shares && subject != SUBJECT_TOTAL)
        return total == 0 ? 0 : 100 * value / total;
    if ((int)column == entry->samples_column)
        value = at_first_rate(entry->tally, run, value);
    return value / (double)run->runs;
}

static void add_values(const struct entry *entry, uint64_t subject, const int64_t *values)
{
    struct stratum *stratum = entry->stratum;
    size_t width = entry->tally->metrics.strings.count;
    size_t row = id_map_intern(&stratum->rows, subject, (uint32_t)stratum->rows.count);
    while (stratum->series.count < (row + 1) * width)
        vector_push(&stratum->series, (struct series){0});
    for (size_t column = 0; column < entry->summary->profile->metric_count; column++)
        if (entry->metrics[column] != NO_ID)
            moments_add(
                &stratum->series.items[row * width + entry->metrics[column]].sides[entry->side],
                comparable(entry, subject, column, (double)values[column]), 1);
}

static struct stratum *find_stratum(struct tally *tally, const struct profile *run)
{
    struct str path = profile_fact(run, STR("job"));
    if (path.size == 0)
        path = profile_fact(run, STR("path"));
    if (tally->paths.strings.count >= TALLY_MOST_PATHS &&
        string_table_find(&tally->paths, path) == NO_ID)
        path = STR("(other paths)");
    return &tally->strata[string_table_intern(&tally->paths, path)];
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

static void add_summary(struct tally *tally, enum side side, const struct summary *summary,
                        const int64_t *totals)
{
    const struct profile *run = summary->profile;
    if (tally->metrics.strings.count == 0)
        adopt_metrics(tally, run);
    struct entry entry = {tally, find_stratum(tally, run), side, summary,
                          .samples_column = profile_find_metric(run, METRIC_SAMPLES)};
    for (size_t column = 0; column < run->metric_count; column++)
        entry.metrics[column] = string_table_find(&tally->metrics, run->metrics[column].name);

    uint32_t *ids = find_functions(tally, run);
    add_values(&entry, SUBJECT_TOTAL, totals);
    vector_each (function, &summary->functions) {
        add_values(&entry, subject_self(ids[*function]), summary_self(summary, *function));
        add_values(&entry, subject_inclusive(ids[*function]),
                   summary_inclusive(summary, *function));
    }
    for (size_t i = 0; i < summary->pairs.count; i++) {
        struct edge pair = summary->pairs.items[i];
        struct edge edge = {pair.caller == NO_ID ? NO_ID : ids[pair.caller], ids[pair.callee]};
        add_edge(tally, edge);
        add_values(&entry, subject_edge(edge), summary_pair_values(summary, i));
    }
    free(ids);

    if (entry.samples_column >= 0)
        tally->samples[side] += (double)totals[entry.samples_column];
    entry.stratum->runs[side]++;
    tally->runs[side]++;
}

struct error *tally_add(struct tally *tally, enum side side, const struct profile *run,
                        const int64_t *totals)
{
    struct summary summary;
    struct error *error = summary_init(&summary, run);
    if (!error)
        add_summary(tally, side, &summary, totals ? totals : summary.totals);
    summary_deinit(&summary);
    return error;
}

struct series tally_path_series(const struct tally *tally, size_t path, uint64_t subject,
                                size_t metric)
{
    const struct stratum *stratum = &tally->strata[path];
    uint32_t row = id_map_get(&stratum->rows, subject);
    struct series series = {0};
    if (row != NO_ID)
        series = stratum->series.items[row * tally->metrics.strings.count + metric];
    for (int side = BEFORE; side <= AFTER; side++)
        moments_add(&series.sides[side], 0, stratum->runs[side] - series.sides[side].count);
    return series;
}

struct series tally_series(const struct tally *tally, uint64_t subject, size_t metric)
{
    struct series all = {0};
    for (size_t path = 0; path < tally->paths.strings.count; path++) {
        struct series series = tally_path_series(tally, path, subject, metric);
        for (int side = BEFORE; side <= AFTER; side++)
            moments_merge(&all.sides[side], series.sides[side]);
    }
    return all;
}
