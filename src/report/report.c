#include "report/report.h"

#include <math.h>

#include "base/text.h"
#include "profile/metric.h"
#include "profile/namesakes.h"
#include "profile/shape.h"
#include "report/parts.h"

enum { SUGGESTIONS = 3 };

static const struct {
    void (*print)(const struct report *report, const struct view *view);
    void (*write)(const struct report *report, struct json_writer *json);
} parts[] = {
    [REPORT_FUNCTIONS] = {functions_print, functions_write},
    [REPORT_CHAINS] = {chains_print, chains_write},
    [REPORT_FUNCTION] = {neighbours_print, neighbours_write},
    [REPORT_LINES] = {lines_print, lines_write},
    [REPORT_SOURCE] = {source_print, source_write},
    [REPORT_QUERIES] = {queries_print, queries_write},
};

static struct error *reject_ambiguous(struct str wanted, entry_list *candidates)
{
    entries_sort(candidates);
    struct buffer names = {0};
    for (size_t i = 0; i < candidates->count && i < SUGGESTIONS; i++)
        buffer_printf(&names, "%s'%.*s'", i ? ", " : "", STR_ARG(candidates->items[i].name));
    struct error *error =
        error_new("%zu functions have '%.*s' in their names, such as %s; give a whole name",
                  candidates->count, STR_ARG(wanted), buffer_c_string(&names));
    buffer_deinit(&names);
    return error;
}

/* How well a function fits what the user typed. Only those that fit best are taken. */
enum fit { FITS_NOT, PART_OF_TITLE, NAME_AND_PLACE, PART_OF_NAME, WHOLE };

static enum fit fit_of(const struct report *report, uint32_t function)
{
    struct str wanted = report->options->function;
    struct str name = profile_name(report->profile, function), title = report->titles[function];
    if (str_equal(name, wanted) || str_equal(title, wanted))
        return WHOLE;
    if (str_contains(name, wanted))
        return PART_OF_NAME;
    if (profile_could_title(report->profile, function, wanted))
        return str_starts_with(wanted, name) ? NAME_AND_PLACE : PART_OF_TITLE;
    return str_contains(title, wanted) ? PART_OF_TITLE : FITS_NOT;
}

static struct error *choose_functions(struct report *report)
{
    struct str wanted = report->options->function;
    entry_list *chosen = &report->chosen;
    enum fit best = PART_OF_TITLE;
    vector_each (function, &report->summary.functions) {
        enum fit fit = fit_of(report, *function);
        if (fit > best) {
            best = fit;
            chosen->count = 0;
        }
        if (fit == best)
            vector_push(chosen, report_entry(report, *function));
    }
    if (chosen->count == 0)
        return error_new("the profile has no %s '%.*s'; try a part of its name",
                         grouping_name(report->options->grouping), STR_ARG(wanted));
    entries_sort(chosen);
    struct str name = profile_name(report->profile, chosen->items[0].function);
    vector_each (entry, chosen)
        if (!str_equal(profile_name(report->profile, entry->function), name))
            return reject_ambiguous(wanted, chosen);
    return NULL;
}

static struct error *find_lines(struct report *report)
{
    const struct profile *profile = report->profile;
    if (profile->shape == PROFILE_GRAPH || profile->estimated)
        return error_new("a trace has no lines; sample the program with 'xhstack record'");
    line_table_init(&report->lines, profile);
    return NULL;
}

static bool measures_time(const struct profile *profile)
{
    for (size_t i = 0; i < profile->metric_count; i++)
        if (profile->metrics[i].unit == UNIT_MICROSECONDS ||
            profile->metrics[i].unit == UNIT_NANOSECONDS)
            return true;
    return false;
}

static void find_activity(struct report *report)
{
    const struct profile *profile = report->profile;
    report->samples_metric = profile_find_metric(profile, METRIC_SAMPLES);
    report->shows_time =
        report->samples_metric >= 0 && profile->period_ns > 0 && !measures_time(profile);
    struct activity_counts activity = report->activity = profile_activity(profile);
    if (report->options->kind == REPORT_FUNCTIONS && activity.running && activity.waiting &&
        !activity.unknown)
        report->running = tree_running_samples(profile);
}

/* Finds "mu" if its gains and losses cancel out by more than a tenth of its total. */
static int find_metric_without_shares(const struct summary *summary)
{
    for (size_t i = 0; i < summary->profile->metric_count; i++) {
        if (!metric_is_net_memory(&summary->profile->metrics[i]))
            continue;
        double total = fabs((double)summary->totals[i]), moved = 0;
        vector_each (function, &summary->functions)
            moved += fabs((double)summary_self(summary, *function)[i]);
        if ((moved - total) / 2 > total / 10)
            return (int)i;
    }
    return -1;
}

/* Initialises `report`, also on failure. It can't be moved afterwards. */
static struct error *report_init(struct report *report, const struct profile *profile,
                                 const struct report_options *options)
{
    enum report_kind kind = options->kind;
    *report = (struct report){.options = options, .profile = profile};
    struct error *error = profile_pick_metric(profile, options->metric, &report->metric);
    if (!error && kind == REPORT_CHAINS && profile->shape == PROFILE_GRAPH) {
        error = profile_to_tree(profile, &report->tree);
        report->profile = &report->tree;
    }
    if (!error)
        error = summary_init(&report->summary, report->profile);
    if (error)
        return error;
    report->titles = profile_titles(report->profile, &report->arena);
    report->without_shares = find_metric_without_shares(&report->summary);
    find_activity(report);
    if (kind == REPORT_LINES || kind == REPORT_SOURCE || options->call_lines)
        error = find_lines(report);
    if (!error && (kind == REPORT_FUNCTION || kind == REPORT_SOURCE))
        error = choose_functions(report);
    return error;
}

static void report_deinit(struct report *report)
{
    free(report->running);
    line_table_deinit(&report->lines);
    vector_deinit(&report->chosen);
    summary_deinit(&report->summary);
    profile_deinit(&report->tree);
    arena_deinit(&report->arena);
}

static void append_totals(struct buffer *line, const struct report *report, double runs)
{
    const struct profile *profile = report->profile;
    for (size_t i = 0; i < profile->metric_count; i++) {
        struct metric metric = profile->metrics[i];
        struct str name = (int)i == report->summary.calls_metric ? STR("calls") : metric.name;
        double total = (double)report->summary.totals[i] / runs;
        if (total == 1 && metric.unit == UNIT_COUNT && str_ends_with(name, STR("s")))
            name.size--;
        buffer_printf(line, "%s%s %.*s", i ? ", " : "", figure_of(total, metric.unit).text,
                      STR_ARG(name));
        if (report->shows_time && (int)i == report->samples_metric)
            buffer_printf(line, " (%s)",
                          figure_of(total * (double)profile->period_ns, UNIT_NANOSECONDS).text);
    }
}

static void print_totals(const struct report *report, const struct view *view)
{
    uint64_t runs = report->profile->runs;
    struct buffer line = {0};
    if (runs > 1)
        buffer_printf(&line, "%s of %s runs: ", report->options->average ? "Average" : "Sum",
                      grouped((int64_t)runs).text);
    else
        buffer_append(&line, STR("Total: "));
    append_totals(&line, report, report->options->average ? (double)runs : 1);
    view_wrap(view, TINT_STRONG, buffer_str(&line), 0, 2);
    if (runs > 1 && !report->options->average) {
        line.size = 0;
        buffer_append(&line, STR("Average: "));
        append_totals(&line, report, (double)runs);
        view_wrap(view, TINT_NONE, buffer_str(&line), 0, 2);
    }
    buffer_deinit(&line);
}

/* Whether some function's inclusive time is above the total. That happens only in a graph whose
 * recursive calls are not marked with "@n", where each turn of a cycle is counted again. */
static bool exceeds_total(const struct summary *summary)
{
    const double rounding = 1.01;
    if (summary->profile->metrics[0].unit != UNIT_MICROSECONDS)
        return false;
    vector_each (function, &summary->functions)
        if ((double)summary_inclusive(summary, *function)[0] >
            (double)summary->totals[0] * rounding)
            return true;
    return false;
}

/* Whether the reader has asked for "mu", or is shown it without shares. */
static bool needs_memory_note(const struct report *report)
{
    bool shows_all = !report->options->one_metric && report->options->kind != REPORT_CHAINS;
    return metric_is_net_memory(&report->profile->metrics[report->metric]) ||
           (shows_all && report->without_shares >= 0);
}

static void print_heading(const struct report *report, const struct view *view)
{
    const struct profile *profile = report->profile;
    print_totals(report, view);
    struct buffer facts = {0};
    vector_each (fact, &profile->facts)
        buffer_printf(&facts, "%s%.*s=%.*s", facts.size ? " " : "", STR_ARG(fact->key),
                      STR_ARG(fact->value));
    if (facts.size)
        view_wrap(view, TINT_NONE, buffer_str(&facts), 0, 2);
    buffer_deinit(&facts);
    activity_print(report, view);
    if (report->lines.tree && !report->lines.any_known)
        view_paragraph(view, TINT_WARNING,
                       "Note: no line is known; native code needs debug information, which "
                       "--debug-dir can add, and folded stacks never have lines");
    vector_each (note, &profile->notes)
        view_paragraph(view, TINT_WARNING, "Note: %.*s", STR_ARG(*note));
    if (needs_memory_note(report))
        view_paragraph(view, TINT_WARNING, "Note: " NET_MEMORY_NOTE);
    if (profile->shape == PROFILE_GRAPH && exceeds_total(&report->summary))
        view_paragraph(view, TINT_WARNING,
                       "Note: some inclusive times exceed the total; where functions call each "
                       "other without xhprof's @1 marks, their time counts again at each turn");
}

struct error *report_text(const struct profile *profile, const struct report_options *options,
                          const struct view *view)
{
    struct report report;
    struct error *error = report_init(&report, profile, options);
    if (!error) {
        if (!options->no_heading)
            print_heading(&report, view);
        if (report.profile->estimated)
            view_paragraph(view, TINT_WARNING,
                           "Note: call chains are estimated, since the trace holds only "
                           "caller/callee pairs. A function may be shown under code that never "
                           "leads to it; 'xhstack run --paths' gives exact chains.");
        if (!options->no_heading || report.profile->estimated)
            fputc('\n', view->stream);
        parts[options->kind].print(&report, view);
    }
    report_deinit(&report);
    return error;
}

struct error *report_activity(const struct profile *profile, const struct view *view)
{
    struct report report;
    struct report_options options = {.kind = REPORT_CHAINS};
    struct error *error = report_init(&report, profile, &options);
    if (!error)
        activity_print(&report, view);
    report_deinit(&report);
    return error;
}

/* Each of these is left out unless it applies. */
static void write_caveats(const struct report *report, struct json_writer *json)
{
    const struct profile *profile = report->profile;
    if (profile->estimated)
        jw_bool(jw_key(json, "estimated"), true);
    if (report->options->average)
        jw_int(jw_key(json, "averaged_over"), (int64_t)profile->runs);
    bool has_memory_note = needs_memory_note(report);
    if (profile->notes.count == 0 && !has_memory_note)
        return;
    jw_open(jw_key(json, "notes"), '[');
    vector_each (note, &profile->notes)
        jw_string(json, *note);
    if (has_memory_note)
        jw_string(json, STR(NET_MEMORY_NOTE));
    jw_close(json, ']');
}

static void write_totals(const struct report *report, struct json_writer *json)
{
    const struct profile *profile = report->profile;
    jw_int(jw_key(json, "runs"), (int64_t)profile->runs);
    jw_open(jw_key(json, "totals"), '{');
    for (size_t i = 0; i < profile->metric_count; i++) {
        bool is_calls = (int)i == report->summary.calls_metric;
        jw_open(jw_key_str(json, is_calls ? STR("calls") : profile->metrics[i].name), '{');
        report_write_value(report, jw_key(json, "value"), report->summary.totals[i]);
        jw_string(jw_key(json, "unit"), str_of(unit_name(profile->metrics[i].unit)));
        jw_close(json, '}');
    }
    jw_close(json, '}');
}

struct error *report_json(const struct profile *profile, const struct report_options *options,
                          struct json_writer *json)
{
    struct report report;
    struct error *error = report_init(&report, profile, options);
    if (!error) {
        parts[options->kind].write(&report, json);
        if (options->kind != REPORT_CHAINS) {
            write_totals(&report, json);
            activity_write(&report, json);
        }
        write_caveats(&report, json);
    }
    report_deinit(&report);
    return error;
}
