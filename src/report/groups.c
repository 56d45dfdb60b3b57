#include "report/groups.h"

#include "profile/activity.h"
#include "profile/metric.h"
#include "profile/summary.h"
#include "report/table.h"

enum { TOP_FUNCTIONS_OF_A_GROUP = 10 };

struct group_total {
    const struct group *group;
    int64_t total;
    struct metric metric;
};

typedef VECTOR(struct group_total) group_total_list;

static int compare_groups(const void *left, const void *right)
{
    const struct group_total *a = left, *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total)
                                : str_compare(a->group->value, b->group->value);
}

static struct error *sum_groups(const struct groups *groups, struct str metric_name,
                                group_total_list *list)
{
    vector_each (group, &groups->list) {
        struct summary summary;
        size_t metric;
        struct error *error = summary_init(&summary, &group->profile);
        if (!error)
            error = profile_pick_metric(&group->profile, metric_name, &metric);
        if (!error)
            vector_push(list, (struct group_total){group, summary.totals[metric],
                                                   group->profile.metrics[metric]});
        summary_deinit(&summary);
        if (error)
            return error;
    }
    vector_sort(list, compare_groups);
    return NULL;
}

static struct str shown_value(const struct group *group)
{
    return group->value.size ? group->value : STR("(none)");
}

static void print_notes(const group_total_list *list, const struct view *view)
{
    struct string_table notes = {0};
    vector_each (group_total, list)
        vector_each (note, &group_total->group->profile.notes)
            string_table_intern(&notes, *note);
    vector_each (note, &notes.strings)
        view_paragraph(view, TINT_WARNING, "Note: %.*s", STR_ARG(*note));
    string_table_deinit(&notes);
}

/* Whether every group is a recording that can say how its time was spent. */
static bool all_tell_activity(const group_total_list *list)
{
    vector_each (group_total, list) {
        const struct profile *profile = &group_total->group->profile;
        if (!str_equal(group_total->metric.name, METRIC_SAMPLES) || profile->period_ns == 0 ||
            profile->shape != PROFILE_TREE || profile_activity(profile).unknown)
            return false;
    }
    return true;
}

static void add_activity(struct table *table, const struct profile *profile, double samples)
{
    struct activity_counts activity = profile_activity(profile);
    table_add_figure(table, figure_of(samples * (double)profile->period_ns, UNIT_NANOSECONDS));
    table_add_figure(table, figure_share((double)activity.running, samples));
    table_add_figure(table, figure_share((double)activity.idle, samples));
}

static void print_overview(struct str key, const group_total_list *list, const struct view *view)
{
    double all = 0;
    bool several_runs = false;
    vector_each (group_total, list) {
        all += (double)group_total->total;
        several_runs |= group_total->group->profile.runs > 1;
    }
    struct table table = {0};
    table.name_title = arena_str(&table.arena, key).data;
    table_add_column(&table, RANK_ESSENTIAL, "%.*s", STR_ARG(list->items[0].metric.name));
    bool with_shares = !metric_is_net_memory(&list->items[0].metric);
    if (with_shares)
        table_add_column(&table, 1, "%%");
    bool with_activity = all_tell_activity(list);
    if (with_activity) {
        table_add_column(&table, 3, "time");
        table_add_column(&table, 4, "running");
        table_add_column(&table, 4, "idle");
    }
    if (several_runs) {
        table_add_column(&table, 2, "runs");
        table_add_column(&table, 2, "average");
    }
    vector_each (group_total, list) {
        double total = (double)group_total->total, runs = (double)group_total->group->profile.runs;
        table_add_figure(&table, figure_of(total, group_total->metric.unit));
        if (with_shares)
            table_add_figure(&table, figure_share(total, all));
        if (with_activity)
            add_activity(&table, &group_total->group->profile, total);
        if (several_runs) {
            table_add_figure(&table, figure_of(runs, UNIT_COUNT));
            table_add_figure(&table, figure_of(total / runs, group_total->metric.unit));
        }
        table_end_row(&table, shown_value(group_total->group), TINT_NONE);
    }
    table_print(&table, view);
    table_deinit(&table);
    print_notes(list, view);
}

struct error *report_groups_text(const struct groups *groups, const struct report_options *options,
                                 const struct view *view)
{
    struct report_options each = *options;
    each.no_heading = true;
    if (each.kind == REPORT_FUNCTIONS && each.limit == 0)
        each.limit = TOP_FUNCTIONS_OF_A_GROUP;

    group_total_list list = {0};
    struct error *error = sum_groups(groups, options->metric, &list);
    if (!error && list.count && !options->no_heading)
        print_overview(groups->key, &list, view);
    for (size_t i = 0; !error && i < list.count; i++) {
        const struct group *group = list.items[i].group;
        fputs(i || !options->no_heading ? "\n" : "", view->stream);
        view_paragraph(view, TINT_STRONG, "%.*s %.*s%s:", STR_ARG(groups->key),
                       STR_ARG(shown_value(group)), options->average ? ", on average" : "");
        error = report_text(&group->profile, &each, view);
    }
    vector_deinit(&list);
    return error;
}

struct error *report_groups_json(const struct groups *groups, const struct report_options *options,
                                 struct json_writer *json)
{
    group_total_list list = {0};
    struct error *error = sum_groups(groups, options->metric, &list);
    jw_string(jw_key(json, "label"), groups->key);
    jw_open(jw_key(json, "groups"), '[');
    for (size_t i = 0; !error && i < list.count; i++) {
        jw_open(json, '{');
        jw_string(jw_key(json, "value"), list.items[i].group->value);
        error = report_json(&list.items[i].group->profile, options, json);
        jw_close(json, '}');
    }
    jw_close(json, ']');
    vector_deinit(&list);
    return error;
}
