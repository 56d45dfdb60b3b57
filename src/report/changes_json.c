#include <math.h>

#include "profile/metric.h"
#include "profile/trail.h"
#include "report/change_rows.h"
#include "report/parts.h"

static void write_means(struct json_writer *json, const struct change *change)
{
    jw_double(jw_key(json, "before"), change->before);
    jw_double(jw_key(json, "after"), change->after);
    jw_double(jw_key(json, "change"), change_difference(change));
    if (!isnan(change->low)) {
        jw_open(jw_key(json, "interval"), '[');
        jw_double(json, change->low);
        jw_double(json, change->high);
        jw_close(json, ']');
    }
}

static void write_change(struct json_writer *json, const struct change *change)
{
    static const char *const verdicts[] = {"unproven", "noise", "grew", "shrank"};
    write_means(json, change->of_all_runs ? change->of_all_runs : change);
    jw_string(jw_key(json, "verdict"), str_of(verdicts[change->verdict]));
    if (change->is_trimmed)
        jw_bool(jw_key(json, "trimmed"), true);
    if (change->of_all_runs) {
        jw_open(jw_key(json, "compared"), '{');
        write_means(json, change);
        jw_close(json, '}');
    }
}

static void write_totals(struct json_writer *json, const struct diff *diff,
                         const struct change *totals)
{
    jw_open(jw_key(json, "totals"), '{');
    for (size_t i = 0; i < diff->metric_count; i++) {
        jw_open(jw_key_str(json, change_metric_name(diff, i)), '{');
        write_change(json, &totals[i]);
        jw_string(jw_key(json, "unit"), str_of(unit_name(diff->metrics[i].unit)));
        if (diff->total_is_estimate[i])
            jw_bool(jw_key(json, "estimated"), true);
        jw_close(json, '}');
    }
    jw_close(json, '}');
}

static void write_runs(struct json_writer *json, int64_t before, int64_t after)
{
    jw_open(jw_key(json, "runs"), '{');
    jw_int(jw_key(json, "before"), before);
    jw_int(jw_key(json, "after"), after);
    jw_close(json, '}');
}

static void write_paths(struct json_writer *json, const struct diff *diff)
{
    jw_bool(jw_key(json, "mixes_differ"), diff->mixes_differ);
    jw_open(jw_key(json, "paths"), '[');
    vector_each (path, &diff->paths) {
        jw_open(json, '{');
        jw_string(jw_key(json, "path"), path->path);
        write_runs(json, (int64_t)path->runs[BEFORE], (int64_t)path->runs[AFTER]);
        if (path->runs[BEFORE] > 0 && path->runs[AFTER] > 0)
            write_totals(json, diff, path->totals);
        jw_close(json, '}');
    }
    jw_close(json, ']');
}

static void write_trail(struct json_writer *json, const struct diff *diff,
                        const struct changes_options *options)
{
    trail steps = trail_find(diff, options->metric);
    jw_open(jw_key(json, "trail"), '[');
    vector_each (step, &steps) {
        struct edge edge = step->call->edge;
        const struct change *change = &step->call->changes[options->metric];
        jw_open(json, '{');
        jw_string(jw_key(json, "name"),
                  change_whole_name(diff, options, &diff->functions.items[edge.callee]));
        if (edge.caller != NO_ID)
            jw_string(jw_key(json, "caller"),
                      change_whole_name(diff, options, &diff->functions.items[edge.caller]));
        write_change(json, change);
        jw_string(jw_key(json, "certainty"), str_of(trail_certainty(change)));
        jw_bool(jw_key(json, "is_end"), step->is_end);
        jw_close(json, '}');
    }
    jw_close(json, ']');
    vector_deinit(&steps);
}

static void write_function(const struct diff *diff, const struct changes_options *options,
                           struct json_writer *json, const struct function_change *function)
{
    jw_open(json, '{');
    jw_string(jw_key(json, "name"), change_whole_name(diff, options, function));
    report_write_place(json, &diff->code, function->function);
    for (size_t i = 0; i < diff->metric_count; i++) {
        jw_open(jw_key_str(json, change_metric_name(diff, i)), '{');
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

static bool has_difference(const struct change *change)
{
    return change_difference(change) != 0 ||
           (change->of_all_runs && change_difference(change->of_all_runs) != 0);
}

static bool differs(const struct diff *diff, const struct function_change *function)
{
    for (size_t i = 0; i < diff->metric_count; i++)
        if (has_difference(&function->self[i]) || has_difference(&function->inclusive[i]))
            return true;
    return false;
}

void changes_json(const struct diff *diff, const struct changes_options *options,
                  struct json_writer *json)
{
    write_runs(json, (int64_t)diff->sums[BEFORE].runs, (int64_t)diff->sums[AFTER].runs);
    write_totals(json, diff, diff->totals);
    write_trail(json, diff, options);
    if (diff->paths.count)
        write_paths(json, diff);
    jw_bool(jw_key(json, "in_shares"), diff->in_shares);
    jw_open(jw_key(json, "notes"), '[');
    vector_each (note, &diff->notes)
        jw_string(json, *note);
    if (metric_is_net_memory(&diff->metrics[options->metric]))
        jw_string(json, STR(NET_MEMORY_NOTE));
    jw_close(json, ']');

    change_row_list rows = change_rows(diff, options->metric, options->inclusive);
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
