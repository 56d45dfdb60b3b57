#include "report/changes.h"

#include <math.h>

#include "base/text.h"
#include "profile/metric.h"
#include "report/parts.h"

enum { TOP_CHANGES = 10 };
enum { RANK_VALUES = 1, RANK_INTERVAL, RANK_PERCENT };

struct row {
    const struct function_change *function;
    const struct change *change;
};

typedef VECTOR(struct row) row_list;

/* What the lists of functions are printed from. */
struct listing {
    const struct diff *diff;
    const struct changes_options *options;
    const struct view *view;
};

static double difference(const struct change *change)
{
    return change->after - change->before;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = COMPARE(fabs(difference(b->change)), fabs(difference(a->change)));
    return order ? order : str_compare(a->function->title, b->function->title);
}

/* Every function, the largest difference first. */
static row_list list_rows(const struct diff *diff, size_t metric, bool inclusive)
{
    row_list rows = {0};
    vector_each (function, &diff->functions)
        vector_push(&rows, (struct row){function, &(inclusive ? function->inclusive
                                                              : function->self)[metric]});
    vector_sort(&rows, compare_rows);
    return rows;
}

static struct str metric_name(const struct diff *diff, size_t metric)
{
    return (int)metric == diff->calls_metric ? STR("calls") : diff->metrics[metric].name;
}

/* Words for each verdict on a metric. */
static const char *const *verdict_words(const struct diff *diff, size_t metric, bool is_share)
{
    static const char *const times[] = {"unproven", "no proven change", "slower", "faster"};
    static const char *const calls[] = {"unproven", "no proven change", "called more",
                                        "called less"};
    static const char *const shares[] = {"unproven", "no proven change", "larger share",
                                         "smaller share"};
    static const char *const others[] = {"unproven", "no proven change", "more", "less"};
    enum unit unit = diff->metrics[metric].unit;
    if (is_share)
        return shares;
    if ((int)metric == diff->calls_metric)
        return calls;
    return !diff->in_shares && (unit == UNIT_MICROSECONDS || unit == UNIT_NANOSECONDS) ? times
                                                                                       : others;
}

static enum tint tint_of(const struct change *change)
{
    if (change->verdict == VERDICT_GREW)
        return TINT_WORSE;
    return change->verdict == VERDICT_SHRANK ? TINT_BETTER : TINT_NONE;
}

static void add_columns(struct table *table, const struct diff *diff, bool is_share)
{
    table_add_column(table, RANK_VALUES, "before");
    table_add_column(table, RANK_VALUES, "after");
    table_add_column(table, RANK_ESSENTIAL, "change");
    if (!is_share)
        table_add_column(table, RANK_PERCENT, "%%");
    if (diff->has_intervals)
        table_add_column(table, RANK_INTERVAL, "+/-");
}

static void add_figures(struct table *table, const struct diff *diff, size_t metric, bool is_share,
                        const struct change *change)
{
    double values[] = {change->before, change->after, difference(change),
                       change->high - difference(change)};
    struct figure figures[ARRAY_SIZE(values)];
    for (size_t i = 0; i < ARRAY_SIZE(values) - !diff->has_intervals; i++)
        figures[i] = is_share ? figure_share(values[i], 100)
                              : figure_of(values[i], diff->metrics[metric].unit);
    /* For a function that is new or gone, the interval may have been cut off at zero, so that it is
     * not symmetric. */
    if (difference(change) != 0 && (change->low == 0 || change->high == 0))
        figures[3] = (struct figure){"-"};
    table_add_figure(table, figures[0]);
    table_add_figure(table, figures[1]);
    table_add_figure(table, figure_signed(figures[2]));
    if (!is_share && change->before == 0 && change->after != 0)
        table_add_figure(table, (struct figure){"new"});
    else if (!is_share)
        table_add_figure(table, figure_signed(figure_share(values[2], fabs(change->before))));
    if (diff->has_intervals)
        table_add_figure(table, figures[3]);
}

static void add_total(struct table *table, const struct diff *diff, size_t metric)
{
    const struct change *total = &diff->totals[metric];
    add_figures(table, diff, metric, false, total);
    const char *verdict = verdict_words(diff, metric, false)[total->verdict];
    if (total->verdict == VERDICT_NOISE && difference(total) == 0)
        verdict = "the same";
    table_end_row(
        table, arena_printf(&table->arena, "%.*s: %s", STR_ARG(metric_name(diff, metric)), verdict),
        tint_of(total));
}

static void print_totals(const struct diff *diff, const struct view *view)
{
    struct table table = {.name_title = "total"};
    add_columns(&table, diff, false);
    int first = diff->has_intervals ? -1 : diff->calls_metric;
    if (first >= 0)
        add_total(&table, diff, (size_t)first);
    for (size_t i = 0; i < diff->metric_count; i++)
        if ((int)i != first)
            add_total(&table, diff, i);
    fputc('\n', view->stream);
    table_print(&table, view);
    table_deinit(&table);
}

static void print_list_heading(const struct listing *listing, size_t metric, enum verdict verdict,
                               size_t shown, size_t count)
{
    const struct diff *diff = listing->diff;
    struct buffer heading = {0};
    buffer_printf(&heading, "%s", verdict_words(diff, metric, diff->in_shares)[verdict]);
    heading.data[0] += 'A' - 'a';
    if (verdict == VERDICT_UNPROVEN)
        buffer_append(&heading, STR(" differences"));
    if ((int)metric != diff->calls_metric || verdict == VERDICT_UNPROVEN)
        buffer_printf(&heading, ", in %s %.*s", listing->options->inclusive ? "inclusive" : "self",
                      STR_ARG(metric_name(diff, metric)));
    if (shown < count)
        buffer_printf(&heading, " (the largest %zu of %s)", shown, grouped((int64_t)count).text);
    fputc('\n', listing->view->stream);
    view_paragraph(listing->view, TINT_STRONG, "%s:", buffer_c_string(&heading));
    buffer_deinit(&heading);
}

/* Files are compared under their base names, but shown with their paths. */
static struct str whole_name(const struct diff *diff, const struct changes_options *options,
                             const struct function_change *function)
{
    struct str file = diff->code.functions.items[function->function].file;
    return options->grouping == BY_FILE && file.size ? file : function->name;
}

static struct str shown_name(const struct listing *listing, const struct function_change *function)
{
    return listing->options->grouping == BY_FUNCTION
               ? function->title
               : whole_name(listing->diff, listing->options, function);
}

/* Returns how many functions have this verdict and a difference other than zero. */
static size_t print_list(const struct listing *listing, size_t metric, enum verdict verdict)
{
    const struct diff *diff = listing->diff;
    size_t limit = listing->options->limit ? listing->options->limit : TOP_CHANGES, count = 0;
    row_list rows = list_rows(diff, metric, listing->options->inclusive);
    struct table table = {.name_title = grouping_name(listing->options->grouping)};
    add_columns(&table, diff, diff->in_shares);
    vector_each (row, &rows) {
        if (row->change->verdict != verdict || difference(row->change) == 0 || count++ >= limit)
            continue;
        add_figures(&table, diff, metric, diff->in_shares, row->change);
        table_end_row(&table, shown_name(listing, row->function), tint_of(row->change));
    }
    if (count) {
        print_list_heading(listing, metric, verdict, count < limit ? count : limit, count);
        table_print(&table, listing->view);
    }
    table_deinit(&table);
    vector_deinit(&rows);
    return count;
}

static void print_metric(const struct listing *listing, size_t metric)
{
    const struct diff *diff = listing->diff;
    size_t listed = print_list(listing, metric, VERDICT_GREW);
    listed += print_list(listing, metric, VERDICT_SHRANK);
    listed += print_list(listing, metric, VERDICT_UNPROVEN);
    if (listed)
        return;
    size_t inclusive_only = 0;
    vector_each (function, &diff->functions)
        inclusive_only +=
            !listing->options->inclusive && tint_of(&function->inclusive[metric]) != TINT_NONE;
    const char *extent = listing->options->inclusive ? "inclusive " : "self ";
    fputc('\n', listing->view->stream);
    view_paragraph(listing->view, TINT_NONE, "No %s %s in %s%.*s.%s",
                   grouping_name(listing->options->grouping),
                   diff->has_intervals ? "has a proven change" : "differs",
                   (int)metric == diff->calls_metric ? "" : extent,
                   STR_ARG(metric_name(diff, metric)),
                   inclusive_only ? " Some have one with their callees: see --inclusive." : "");
}

static void print_heading(const struct diff *diff, const struct view *view)
{
    uint64_t before = diff->sums[BEFORE].runs, after = diff->sums[AFTER].runs;
    view_paragraph(view, TINT_STRONG, "%s run%s before, %s after.", grouped((int64_t)before).text,
                   plural(before), grouped((int64_t)after).text);
    if (diff->has_intervals)
        view_paragraph(
            view, TINT_NONE,
            "Values are averages, and +/- gives the 95%% confidence interval of a change.");
    else
        view_paragraph(view, TINT_WARNING,
                       "With one run on a side, %s are unproven: they may be noise. Give a folder "
                       "of several runs for each side.",
                       diff->in_shares ? "differences" : "times");
    vector_each (note, &diff->notes)
        view_paragraph(view, TINT_WARNING, "Note: %.*s", STR_ARG(*note));
}

void changes_text(const struct diff *diff, const struct changes_options *options,
                  const struct view *view)
{
    struct listing listing = {diff, options, view};
    bool also_calls = diff->calls_metric >= 0 && diff->calls_metric != (int)options->metric;
    print_heading(diff, view);
    print_totals(diff, view);
    if (also_calls && !diff->has_intervals)
        print_metric(&listing, (size_t)diff->calls_metric);
    print_metric(&listing, options->metric);
    if (also_calls && diff->has_intervals)
        print_metric(&listing, (size_t)diff->calls_metric);
}

static void write_change(struct json_writer *json, const struct change *change)
{
    static const char *const verdicts[] = {"unproven", "noise", "grew", "shrank"};
    jw_double(jw_key(json, "before"), change->before);
    jw_double(jw_key(json, "after"), change->after);
    jw_double(jw_key(json, "change"), difference(change));
    if (!isnan(change->low)) {
        jw_open(jw_key(json, "interval"), '[');
        jw_double(json, change->low);
        jw_double(json, change->high);
        jw_close(json, ']');
    }
    jw_string(jw_key(json, "verdict"), str_of(verdicts[change->verdict]));
}

static void write_function(const struct diff *diff, const struct changes_options *options,
                           struct json_writer *json, const struct function_change *function)
{
    jw_open(json, '{');
    jw_string(jw_key(json, "name"), whole_name(diff, options, function));
    report_write_place(json, &diff->code, function->function);
    for (size_t i = 0; i < diff->metric_count; i++) {
        jw_open(jw_key_str(json, metric_name(diff, i)), '{');
        if ((int)i == diff->calls_metric) {
            write_change(json, &function->self[i]);
        } else {
            jw_open(jw_key(json, "inclusive"), '{');
            write_change(json, &function->inclusive[i]);
            jw_close(json, '}');
            jw_open(jw_key(json, "self"), '{');
            write_change(json, &function->self[i]);
            jw_close(json, '}');
        }
        jw_close(json, '}');
    }
    jw_close(json, '}');
}

static bool differs(const struct diff *diff, const struct function_change *function)
{
    for (size_t i = 0; i < diff->metric_count; i++)
        if (difference(&function->self[i]) != 0 || difference(&function->inclusive[i]) != 0)
            return true;
    return false;
}

void changes_json(const struct diff *diff, const struct changes_options *options,
                  struct json_writer *json)
{
    jw_open(jw_key(json, "runs"), '{');
    jw_int(jw_key(json, "before"), (int64_t)diff->sums[BEFORE].runs);
    jw_int(jw_key(json, "after"), (int64_t)diff->sums[AFTER].runs);
    jw_close(json, '}');
    jw_open(jw_key(json, "totals"), '{');
    for (size_t i = 0; i < diff->metric_count; i++) {
        jw_open(jw_key_str(json, metric_name(diff, i)), '{');
        write_change(json, &diff->totals[i]);
        jw_string(jw_key(json, "unit"), str_of(unit_name(diff->metrics[i].unit)));
        jw_close(json, '}');
    }
    jw_close(json, '}');
    jw_bool(jw_key(json, "in_shares"), diff->in_shares);
    jw_open(jw_key(json, "notes"), '[');
    vector_each (note, &diff->notes)
        jw_string(json, *note);
    jw_close(json, ']');

    row_list rows = list_rows(diff, options->metric, options->inclusive);
    size_t room = options->limit ? options->limit : SIZE_MAX;
    jw_open(jw_key(json, "functions"), '[');
    for (size_t i = 0; room && i < rows.count; i++) {
        if (differs(diff, rows.items[i].function)) {
            write_function(diff, options, json, rows.items[i].function);
            room--;
        }
    }
    jw_close(json, ']');
    vector_deinit(&rows);
}
