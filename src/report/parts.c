#include "report/parts.h"

#include "base/text.h"

/* In a narrow terminal, the columns with the highest rank are dropped first. Each kind of column of
 * the further metrics has a range of ranks, so that they are dropped one metric at a time. */
enum {
    RANK_CALLS = 1,
    RANK_OTHER_ORDER,
    RANK_SHARE,
    RANK_TIME,
    RANK_RUNNING,
    RANK_OTHER_TIME,
    RANK_FURTHER_METRIC,
    RANK_FURTHER_OTHER_ORDER = RANK_FURTHER_METRIC + PROFILE_MAX_METRICS,
    RANK_FURTHER_SHARE = RANK_FURTHER_OTHER_ORDER + PROFILE_MAX_METRICS,
};

void report_rank(const struct report *report, struct entry *entry)
{
    bool by_self = report->options->order == ORDER_SELF;
    if (report->options->order != ORDER_NAME) {
        entry->rank = (by_self ? entry->self : entry->inclusive)[report->metric];
        entry->second_rank = (by_self ? entry->inclusive : entry->self)[report->metric];
    }
}

struct entry report_entry(const struct report *report, uint32_t function)
{
    struct entry entry = {
        .function = function,
        .name = report->titles[function],
        .inclusive = summary_inclusive(&report->summary, function),
        .self = summary_self(&report->summary, function),
    };
    report_rank(report, &entry);
    return entry;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(b->rank, a->rank);
    if (a->second_rank != b->second_rank)
        return COMPARE(b->second_rank, a->second_rank);
    int order = str_compare(a->name, b->name);
    return order ? order : COMPARE(a->function, b->function);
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

struct figure report_time(const struct report *report, int64_t samples)
{
    return figure_of(averaged(report, samples) * (double)report->profile->period_ns,
                     UNIT_NANOSECONDS);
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

/* Source needs the room, and has a figure on few of its lines. */
static bool has_time_column(const struct report *report, size_t metric)
{
    return report->shows_time && (int)metric == report->samples_metric &&
           report->options->kind != REPORT_SOURCE;
}

/* A value, its share, and for samples their time. */
static void add_value_columns(const struct report *report, struct table *table, size_t metric,
                              const char *which, unsigned rank)
{
    const struct profile *profile = report->profile;
    struct str name = profile->metric_count > 1 ? profile->metrics[metric].name : STR("");
    table_add_column(table, rank, "%.*s%s%s", STR_ARG(name), name.size ? " " : "", which);
    if ((int)metric != report->without_shares)
        table_add_column(table, rank < RANK_FURTHER_METRIC ? RANK_SHARE : RANK_FURTHER_SHARE, "%%");
    if (has_time_column(report, metric))
        table_add_column(table, rank == RANK_ESSENTIAL ? RANK_TIME : RANK_OTHER_TIME, "%s time",
                         which);
}

void report_add_columns(const struct report *report, struct table *table, bool with_self)
{
    int calls = report->summary.calls_metric;
    if (calls >= 0)
        table_add_column(table, (int)report->metric == calls ? RANK_ESSENTIAL : RANK_CALLS,
                         "calls");
    if ((int)report->metric == calls)
        table_add_column(table, RANK_SHARE, "%%");

    size_t metrics[PROFILE_MAX_METRICS], count = list_metrics(report, metrics);
    enum report_kind kind = report->options->kind;
    bool by_self =
        (kind == REPORT_FUNCTIONS || kind == REPORT_LINES) && report->options->order == ORDER_SELF;
    for (unsigned i = 0; i < count; i++) {
        unsigned sorted = i ? RANK_FURTHER_METRIC + i : RANK_ESSENTIAL;
        unsigned other = i ? RANK_FURTHER_OTHER_ORDER + i : RANK_OTHER_ORDER;
        if (with_self)
            add_value_columns(report, table, metrics[i], "self", by_self ? sorted : other);
        add_value_columns(report, table, metrics[i], "incl", by_self && with_self ? other : sorted);
    }
    if (report->running)
        table_add_column(table, RANK_RUNNING, "running");
}

static void add_values(const struct report *report, struct table *table, size_t metric,
                       const int64_t *values)
{
    struct figure blank = {""};
    double total = (double)report->summary.totals[metric];
    table_add_figure(table, values ? report_figure(report, metric, values[metric]) : blank);
    if ((int)metric != report->without_shares)
        table_add_figure(table, values ? figure_share((double)values[metric], total) : blank);
    if (has_time_column(report, metric))
        table_add_figure(table, values ? report_time(report, values[metric]) : blank);
}

void report_add_row(const struct report *report, struct table *table, const struct entry *entry,
                    bool with_self)
{
    int calls = report->summary.calls_metric;
    if ((int)report->metric == calls)
        add_values(report, table, report->metric, entry->inclusive);
    else if (calls >= 0)
        table_add_figure(table, entry->inclusive
                                    ? report_figure(report, (size_t)calls, entry->inclusive[calls])
                                    : (struct figure){""});

    size_t metrics[PROFILE_MAX_METRICS], count = list_metrics(report, metrics);
    for (size_t i = 0; i < count; i++) {
        if (with_self)
            add_values(report, table, metrics[i], entry->self);
        add_values(report, table, metrics[i], entry->inclusive);
    }
    if (report->running && entry->inclusive)
        table_add_figure(table, figure_share((double)report->running[entry->function],
                                             (double)entry->inclusive[report->samples_metric]));
    table_end_row(table, entry->name, TINT_NONE);
}

void report_print_function(const struct report *report, const struct view *view, uint32_t function)
{
    const struct function *known = &report->profile->functions.items[function];
    struct str module = profile_module_path(report->profile, function);
    view_wrap(view, TINT_STRONG, report->titles[function], 0, 2);
    if (known->line)
        view_paragraph(view, TINT_NONE, "at %.*s:%u", STR_ARG(known->file), known->line);
    else if (known->file.size || module.size)
        view_paragraph(view, TINT_NONE, "in %.*s",
                       STR_ARG(known->file.size ? known->file : module));
}

void report_print_rest(const struct view *view, size_t shown, size_t count, const char *noun)
{
    if (shown < count)
        view_paragraph(view, TINT_FAINT, "%s of %s %s; 'xhstack report -n all' shows the rest.",
                       grouped((int64_t)shown).text, grouped((int64_t)count).text, noun);
}

void report_write_place(struct json_writer *json, const struct profile *profile, uint32_t function)
{
    const struct function *known = &profile->functions.items[function];
    if (profile_next_namesake(profile, profile_find_function(profile, known->name)) != NO_ID) {
        jw_optional(json, "kind", code_kind_name(known->kind));
        jw_optional(json, "module", profile_module_path(profile, function));
    }
    jw_optional(json, "file", known->file);
    if (known->line)
        jw_int(jw_key(json, "line"), known->line);
}

void report_write_values(const struct report *report, struct json_writer *json,
                         const struct entry *entry)
{
    const struct profile *profile = report->profile;
    int calls = report->summary.calls_metric;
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

void report_write_entry(const struct report *report, struct json_writer *json,
                        const struct entry *entry)
{
    const struct function *function = &report->profile->functions.items[entry->function];
    jw_string(jw_key(json, "name"), function->name);
    report_write_place(json, report->profile, entry->function);
    if (entry->line)
        report_write_line(json, entry->line, "call_file", "call_line");
    report_write_values(report, json, entry);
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
