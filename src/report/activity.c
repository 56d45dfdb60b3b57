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

/* Prints the advice if the frames that it would fold away hold many of the samples. */
static void offer_folding(const struct report *report, const struct view *view,
                          struct simplification how, const char *advice)
{
    const struct profile *tree = report->profile;
    bool *folded = tree_find_folded(tree, how);
    double count = 0, total = (double)report->summary.totals[report->samples_metric];
    for (size_t row = 0; row < tree->samples.count; row++)
        if (folded[tree->samples.items[row].node])
            count += (double)profile_values(tree, row)[report->samples_metric];
    if (count > BURYING_SHARE * total)
        view_paragraph(view, TINT_NONE, "%s %s.", figure_share(count, total).text, advice);
    free(folded);
}

/* A sample stands for one period, so the rounds that were missed are in no function's time. */
static void warn_of_gaps(const struct report *report, const struct view *view)
{
    const struct profile *profile = report->profile;
    uint64_t rounds;
    if (!report->shows_time || profile->runs > 1 ||
        !str_equal(profile_fact(profile, STR("mode")), STR("wall")) ||
        !str_to_u64(profile_fact(profile, STR("rounds")), 10, &rounds))
        return;
    double covered = (double)rounds * (double)profile->period_ns;
    if (covered < (1 - BURYING_SHARE) * (double)profile->duration_ns)
        view_paragraph(view, TINT_WARNING,
                       "Times may be too low, as the rounds cover only %s of the recording's %s.",
                       figure_of(covered, UNIT_NANOSECONDS).text,
                       figure_of((double)profile->duration_ns, UNIT_NANOSECONDS).text);
}

void activity_print(const struct report *report, const struct view *view)
{
    struct activity_counts activity = report->activity;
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
    warn_of_gaps(report, view);

    double total = (double)report->summary.totals[report->samples_metric];
    if (activity.idle)
        view_paragraph(view,
                       (double)activity.idle > BURYING_SHARE * total ? TINT_WARNING : TINT_NONE,
                       "%s of the samples are of idle threads, which wait for work; --no-idle "
                       "leaves them out.",
                       figure_share((double)activity.idle, total).text);
    if (report->options->kind == REPORT_LINES)
        offer_folding(report, view, (struct simplification){.fold_builtins = true},
                      "end in builtins or the interpreter; --fold-builtins counts them for the PHP "
                      "line that called");
    if (report->options->kind != REPORT_SOURCE)
        offer_folding(report, view, (struct simplification){.fold_libc = true},
                      "end inside libc; --fold-libc shows the calls that the program made");
}

void activity_write(const struct report *report, struct json_writer *json)
{
    struct activity_counts activity = report->activity;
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
