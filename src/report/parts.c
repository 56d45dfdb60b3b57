#include "report/parts.h"

#include "base/text.h"

/* In a narrow terminal, the columns with the highest rank are dropped first. Each kind of column of
 * the further metrics has a range of ranks, so that they are dropped one metric at a time. */
enum {
    RANK_CALLS = 1,
    RANK_OTHER_ORDER,
    RANK_SHARE,
    RANK_FURTHER_METRIC,
    RANK_FURTHER_OTHER_ORDER = RANK_FURTHER_METRIC + PROFILE_MAX_METRICS,
    RANK_FURTHER_SHARE = RANK_FURTHER_OTHER_ORDER + PROFILE_MAX_METRICS,
};

struct entry report_entry(const struct report *report, uint32_t function)
{
    struct entry entry = {
        .function = function,
        .name = profile_name(report->profile, function),
        .inclusive = summary_inclusive(&report->summary, function),
        .self = summary_self(&report->summary, function),
    };
    bool by_self = report->options->order == ORDER_SELF;
    if (report->options->order != ORDER_NAME) {
        entry.rank = (by_self ? entry.self : entry.inclusive)[report->metric];
        entry.second_rank = (by_self ? entry.inclusive : entry.self)[report->metric];
    }
    return entry;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(b->rank, a->rank);
    if (a->second_rank != b->second_rank)
        return COMPARE(b->second_rank, a->second_rank);
    return str_compare(a->name, b->name);
}

void entries_sort(entry_list *entries)
{
    vector_sort(entries, compare_entries);
}

static double averaged(const struct report *report, int64_t value)
{
    return (double)value / (report->options->average ? (double)report->profile->runs : 1);
}

struct figure report_figure(const struct report *report, size_t metric, int64_t value)
{
    return figure_of(averaged(report, value), report->profile->metrics[metric].unit);
}

void report_write_value(const struct report *report, struct json_writer *json, int64_t value)
{
    if (report->options->average)
        jw_double(json, averaged(report, value));
    else
        jw_int(json, value);
}

/* Lists the metrics that get columns, the chosen one first. Calls are not among them. */
static size_t list_metrics(const struct report *report, size_t metrics[PROFILE_MAX_METRICS])
{
    int calls = report->summary.calls_metric;
    size_t count = 0;
    if ((int)report->metric != calls)
        metrics[count++] = report->metric;
    for (size_t i = 0; !report->options->one_metric && i < report->profile->metric_count; i++)
        if (i != report->metric && (int)i != calls)
            metrics[count++] = i;
    return count;
}

static void add_column_pair(struct table *table, struct str metric, const char *which,
                            unsigned rank)
{
    table_add_column(table, rank, "%.*s%s%s", STR_ARG(metric), metric.size ? " " : "", which);
    table_add_column(table, rank < RANK_FURTHER_METRIC ? RANK_SHARE : RANK_FURTHER_SHARE, "%%");
}

void report_add_columns(const struct report *report, struct table *table, bool with_self)
{
    const struct profile *profile = report->profile;
    int calls = report->summary.calls_metric;
    if (calls >= 0)
        table_add_column(table, (int)report->metric == calls ? RANK_ESSENTIAL : RANK_CALLS,
                         "calls");
    if ((int)report->metric == calls)
        table_add_column(table, RANK_SHARE, "%%");

    size_t metrics[PROFILE_MAX_METRICS], count = list_metrics(report, metrics);
    bool by_self =
        report->options->kind == REPORT_FUNCTIONS && report->options->order == ORDER_SELF;
    for (unsigned i = 0; i < count; i++) {
        struct str name = profile->metric_count > 1 ? profile->metrics[metrics[i]].name : STR("");
        unsigned sorted = i ? RANK_FURTHER_METRIC + i : RANK_ESSENTIAL;
        unsigned other = i ? RANK_FURTHER_OTHER_ORDER + i : RANK_OTHER_ORDER;
        if (with_self)
            add_column_pair(table, name, "self", by_self ? sorted : other);
        add_column_pair(table, name, "incl", by_self && with_self ? other : sorted);
    }
}

static void add_figure_pair(const struct report *report, struct table *table, size_t metric,
                            const int64_t *values)
{
    struct figure blank = {""};
    double total = (double)report->summary.totals[metric];
    table_add_figure(table, values ? report_figure(report, metric, values[metric]) : blank);
    table_add_figure(table, values ? figure_share((double)values[metric], total) : blank);
}

void report_add_row(const struct report *report, struct table *table, const struct entry *entry,
                    bool with_self)
{
    int calls = report->summary.calls_metric;
    if ((int)report->metric == calls)
        add_figure_pair(report, table, report->metric, entry->inclusive);
    else if (calls >= 0)
        table_add_figure(table, report_figure(report, (size_t)calls, entry->inclusive[calls]));

    size_t metrics[PROFILE_MAX_METRICS], count = list_metrics(report, metrics);
    for (size_t i = 0; i < count; i++) {
        if (with_self)
            add_figure_pair(report, table, metrics[i], entry->self);
        add_figure_pair(report, table, metrics[i], entry->inclusive);
    }
    table_end_row(table, entry->name, TINT_NONE);
}

void report_print_rest(const struct view *view, size_t shown, size_t count, const char *noun)
{
    if (shown < count)
        view_paragraph(view, TINT_FAINT, "%s of %s %s; 'xhstack report -n all' shows the rest.",
                       grouped((int64_t)shown).text, grouped((int64_t)count).text, noun);
}

void report_write_entry(const struct report *report, struct json_writer *json,
                        const struct entry *entry)
{
    const struct profile *profile = report->profile;
    const struct function *function = &profile->functions.items[entry->function];
    int calls = report->summary.calls_metric;
    jw_string(jw_key(json, "name"), entry->name);
    jw_optional(json, "file", function->file);
    if (function->line)
        jw_int(jw_key(json, "line"), function->line);
    if (calls >= 0)
        report_write_value(report, jw_key(json, "calls"), entry->inclusive[calls]);

    size_t metrics[PROFILE_MAX_METRICS], count = list_metrics(report, metrics);
    for (size_t i = 0; i < count; i++) {
        jw_open(jw_key_str(json, profile->metrics[metrics[i]].name), '{');
        report_write_value(report, jw_key(json, "inclusive"), entry->inclusive[metrics[i]]);
        if (entry->self)
            report_write_value(report, jw_key(json, "self"), entry->self[metrics[i]]);
        jw_close(json, '}');
    }
}

void report_write_entries(const struct report *report, struct json_writer *json, const char *key,
                          const entry_list *entries)
{
    jw_open(jw_key(json, key), '[');
    for (size_t i = 0; i < report_limit(report, entries->count, SIZE_MAX); i++) {
        jw_open(json, '{');
        report_write_entry(report, json, &entries->items[i]);
        jw_close(json, '}');
    }
    jw_close(json, ']');
}
