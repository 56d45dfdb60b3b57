/* What a recording's threads were doing, and how to see past those that did nothing. */
#include "profile/simplify.h"
#include "report/parts.h"

/* A smaller share of the samples doesn't hide the others, and gets no advice. */
#define BURYING_SHARE 0.1

static void append_part(struct buffer *line, const struct report *report, int64_t samples,
                        const char *state)
{
    double total = (double)report->summary.totals[report->samples_metric];
    if (report->shows_time)
        buffer_printf(line, "%s %s (%s)", report_time(report, samples).text, state,
                      figure_share((double)samples, total).text);
    else
        buffer_printf(line, "%s %s", figure_share((double)samples, total).text, state);
}

static int64_t count_samples_inside_libc(const struct report *report)
{
    const struct profile *tree = report->profile;
    int64_t count = 0;
    for (size_t row = 0; row < tree->samples.count; row++) {
        struct node leaf = tree->nodes.items[tree->samples.items[row].node];
        if (leaf.parent != NO_ID && function_is_in_libc(tree, leaf.function) &&
            function_is_in_libc(tree, tree->nodes.items[leaf.parent].function))
            count += profile_values(tree, row)[report->samples_metric];
    }
    return count;
}

void activity_print(const struct report *report, const struct view *view)
{
    struct activity activity = report->activity;
    if (activity.running + activity.waiting == 0)
        return;
    struct buffer line = {0};
    buffer_append(&line, STR("Threads: "));
    append_part(&line, report, activity.running, "running");
    buffer_append(&line, STR(", "));
    append_part(&line, report, activity.waiting, "waiting");
    if (activity.unknown) {
        buffer_append(&line, STR(", "));
        append_part(&line, report, activity.unknown, "not known");
    }
    view_wrap(view, TINT_NONE, buffer_str(&line), 0, 2);
    buffer_deinit(&line);

    double total = (double)report->summary.totals[report->samples_metric];
    if (activity.idle)
        view_paragraph(view,
                       (double)activity.idle > BURYING_SHARE * total ? TINT_WARNING : TINT_NONE,
                       "%s of the samples are of idle threads, which wait for work; --no-idle "
                       "leaves them out.",
                       figure_share((double)activity.idle, total).text);
    double inside = (double)count_samples_inside_libc(report);
    if (inside > BURYING_SHARE * total)
        view_paragraph(view, TINT_NONE,
                       "%s end inside libc; --fold-libc shows the calls that the program made.",
                       figure_share(inside, total).text);
}

void activity_write(const struct report *report, struct json_writer *json)
{
    struct activity activity = report->activity;
    if (report->shows_time)
        jw_int(jw_key(json, "period_ns"), report->profile->period_ns);
    if (activity.running + activity.waiting == 0)
        return;
    jw_open(jw_key(json, "activity"), '{');
    report_write_value(report, jw_key(json, "running"), activity.running);
    report_write_value(report, jw_key(json, "waiting"), activity.waiting);
    report_write_value(report, jw_key(json, "idle"), activity.idle);
    jw_close(json, '}');
}
