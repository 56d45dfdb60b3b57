#include "report/changes.h"

#include <math.h>

#include "base/text.h"
#include "profile/metric.h"
#include "profile/trail.h"
#include "report/change_rows.h"
#include "report/parts.h"

enum { TOP_CHANGES = 10 };
enum { RANK_VALUES = 1, RANK_INTERVAL, RANK_PERCENT };

/* What the lists of functions are printed from. */
struct listing {
    const struct diff *diff;
    const struct changes_options *options;
    const struct view *view;
};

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

static struct figure difference_figure(struct figure figure, const struct change *change)
{
    figure = figure_signed(figure);
    size_t size = strlen(figure.text);
    snprintf(figure.text + size, sizeof figure.text - size, "%s", change->is_trimmed ? "*" : "");
    return figure;
}

static void add_figures(struct table *table, const struct diff *diff, size_t metric, bool is_share,
                        const struct change *change)
{
    double values[] = {change->before, change->after, change_difference(change),
                       change->high - change_difference(change)};
    struct figure figures[ARRAY_SIZE(values)];
    for (size_t i = 0; i < ARRAY_SIZE(values) - !diff->has_intervals; i++)
        figures[i] = is_share ? figure_share(values[i], 100)
                              : figure_of(values[i], diff->metrics[metric].unit);
    /* For a function that is new or gone, the interval may have been cut off at zero, so that it is
     * not symmetric. */
    if (change_difference(change) != 0 && (change->low == 0 || change->high == 0))
        figures[3] = (struct figure){"-"};
    if (isnan(change->high))
        figures[3] = (struct figure){"-"};
    table_add_figure(table, figures[0]);
    table_add_figure(table, figures[1]);
    table_add_figure(table, difference_figure(figures[2], change));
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
    if (total->verdict == VERDICT_NOISE && change_difference(total) == 0)
        verdict = "the same";
    if (diff->total_is_estimate[metric])
        verdict = "only an estimate";
    table_end_row(
        table,
        arena_printf(&table->arena, "%.*s: %s", STR_ARG(change_metric_name(diff, metric)), verdict),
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
                      STR_ARG(change_metric_name(diff, metric)));
    if (shown < count)
        buffer_printf(&heading, " (the largest %zu of %s)", shown, grouped((int64_t)count).text);
    fputc('\n', listing->view->stream);
    view_paragraph(listing->view, TINT_STRONG, "%s:", buffer_c_string(&heading));
    buffer_deinit(&heading);
}

static struct str shown_name(const struct listing *listing, const struct function_change *function)
{
    return listing->options->grouping == BY_FUNCTION
               ? function->title
               : change_whole_name(listing->diff, listing->options, function);
}

/* Returns how many functions have this verdict and a difference other than zero. */
static size_t print_list(const struct listing *listing, size_t metric, enum verdict verdict)
{
    const struct diff *diff = listing->diff;
    size_t limit = listing->options->limit ? listing->options->limit : TOP_CHANGES, count = 0;
    change_row_list rows = change_rows(diff, metric, listing->options->inclusive);
    struct table table = {.name_title = grouping_name(listing->options->grouping)};
    add_columns(&table, diff, diff->in_shares);
    vector_each (row, &rows) {
        if (row->change->verdict != verdict || change_difference(row->change) == 0 ||
            count++ >= limit)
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
                   STR_ARG(change_metric_name(diff, metric)),
                   inclusive_only ? " Some have one with their callees: see --inclusive." : "");
}

static void add_path(struct table *table, const struct diff *diff, size_t metric,
                     const struct path_change *path)
{
    const struct change *total = &path->totals[metric];
    struct figure runs;
    snprintf(runs.text, sizeof runs.text, "%.0f, %.0f", path->runs[BEFORE], path->runs[AFTER]);
    table_add_figure(table, runs);
    const char *verdict = verdict_words(diff, metric, false)[total->verdict];
    if (path->runs[BEFORE] > 0 && path->runs[AFTER] > 0) {
        add_figures(table, diff, metric, false, total);
    } else {
        struct figure none = {"-"};
        enum unit unit = diff->metrics[metric].unit;
        table_add_figure(table, path->runs[BEFORE] > 0 ? figure_of(total->before, unit) : none);
        table_add_figure(table, path->runs[AFTER] > 0 ? figure_of(total->after, unit) : none);
        for (int i = 0; i < 2 + diff->has_intervals; i++)
            table_add_figure(table, none);
        verdict = path->runs[BEFORE] > 0 ? "only before" : "only after";
    }
    struct str name = path->path.size ? path->path : STR("(no path)");
    table_end_row(table, arena_printf(&table->arena, "%.*s: %s", STR_ARG(name), verdict),
                  tint_of(total));
}

static void print_paths(const struct listing *listing)
{
    const struct diff *diff = listing->diff;
    if (diff->paths.count == 0)
        return;
    struct table table = {.name_title = "path"};
    table_add_column(&table, RANK_VALUES, "runs");
    add_columns(&table, diff, false);
    vector_each (path, &diff->paths)
        add_path(&table, diff, listing->options->metric, path);
    fputc('\n', listing->view->stream);
    view_paragraph(listing->view, TINT_STRONG, "Path by path, in %.*s:",
                   STR_ARG(change_metric_name(diff, listing->options->metric)));
    table_print(&table, listing->view);
    table_deinit(&table);
}

static size_t count_relays(const trail *steps, size_t first)
{
    size_t end = first;
    while (steps->items[end].is_relay)
        end++;
    return end - first;
}

static void add_step(struct table *table, const struct listing *listing,
                     const struct trail_step *step)
{
    const struct diff *diff = listing->diff;
    size_t metric = listing->options->metric;
    const struct change *change = &step->call->changes[metric];
    struct figure certainty;
    snprintf(certainty.text, sizeof certainty.text, "%s", trail_certainty(change));
    table_add_figure(
        table, difference_figure(figure_of(change_difference(change), diff->metrics[metric].unit),
                                 change));
    table_add_figure(
        table, figure_share(change_difference(change), change_difference(&diff->totals[metric])));
    table_add_figure(table, certainty);

    struct buffer name = {0};
    buffer_printf(&name, "%*s%s%.*s", 2 * (int)(step->level - step->is_branch), "",
                  step->is_branch ? "- " : "",
                  STR_ARG(shown_name(listing, &diff->functions.items[step->call->edge.callee])));
    const struct change *calls =
        diff->calls_metric < 0 ? NULL : &step->call->changes[diff->calls_metric];
    if (calls && change_difference(calls) != 0 && (calls->before == 0 || calls->after == 0))
        buffer_printf(&name, " (%s)", calls->before == 0 ? "new" : "gone");
    else if (calls && fabs(change_difference(calls)) >= 0.1 * calls->before && calls->before > 0)
        buffer_printf(&name, " (calls: %s to %s)", figure_of(calls->before, UNIT_COUNT).text,
                      figure_of(calls->after, UNIT_COUNT).text);
    table_end_row(table, arena_printf(&table->arena, "%s", buffer_c_string(&name)),
                  step->is_end ? tint_of(change) : TINT_NONE);
    buffer_deinit(&name);
}

static void print_trail(const struct listing *listing)
{
    trail steps = trail_find(listing->diff, listing->options->metric);
    struct table table = {.name_title = "call"};
    table_add_column(&table, RANK_ESSENTIAL, "change");
    table_add_column(&table, RANK_PERCENT, "share");
    table_add_column(&table, RANK_ESSENTIAL, "how sure");
    for (size_t i = 0; i < steps.count; i++) {
        size_t relays = listing->options->limit == SIZE_MAX ? 0 : count_relays(&steps, i);
        if (relays > 1) {
            for (int column = 0; column < 3; column++)
                table_add_figure(&table, (struct figure){""});
            table_end_row(&table,
                          arena_printf(&table.arena, "%*s... through %zu calls",
                                       2 * (int)steps.items[i].level, "", relays),
                          TINT_FAINT);
            i += relays;
        }
        add_step(&table, listing, &steps.items[i]);
    }
    if (steps.count > 1) {
        fputc('\n', listing->view->stream);
        view_paragraph(listing->view, TINT_STRONG, "Where the change in %.*s comes from:",
                       STR_ARG(change_metric_name(listing->diff, listing->options->metric)));
        table_print(&table, listing->view);
    }
    table_deinit(&table);
    vector_deinit(&steps);
}

static bool has_trimmed(const struct diff *diff)
{
    bool found = false;
    for (size_t i = 0; i < diff->metric_count; i++) {
        found |= diff->totals[i].is_trimmed;
        vector_each (path, &diff->paths)
            found |= path->totals[i].is_trimmed;
        vector_each (function, &diff->functions)
            found |= function->self[i].is_trimmed || function->inclusive[i].is_trimmed;
        vector_each (edge, &diff->edges)
            found |= edge->changes[i].is_trimmed;
    }
    return found;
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
    if (has_trimmed(diff))
        view_paragraph(view, TINT_NONE,
                       "A * marks a change that an odd run would hide: it leaves out each side's "
                       "lowest and highest run.");
    vector_each (note, &diff->notes)
        view_paragraph(view, TINT_WARNING, "Note: %.*s", STR_ARG(*note));
}

void changes_text(const struct diff *diff, const struct changes_options *options,
                  const struct view *view)
{
    struct listing listing = {diff, options, view};
    bool also_calls = diff->calls_metric >= 0 && diff->calls_metric != (int)options->metric;
    print_heading(diff, view);
    if (metric_is_net_memory(&diff->metrics[options->metric]))
        view_paragraph(view, TINT_WARNING, "Note: " NET_MEMORY_NOTE);
    print_totals(diff, view);
    print_trail(&listing);
    print_paths(&listing);
    if (also_calls && !diff->has_intervals)
        print_metric(&listing, (size_t)diff->calls_metric);
    print_metric(&listing, options->metric);
    if (also_calls && diff->has_intervals)
        print_metric(&listing, (size_t)diff->calls_metric);
}
