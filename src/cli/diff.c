/* xhstack diff: what changed between two sets of runs. */
#include <math.h>

#include "base/file.h"
#include "cli/files.h"
#include "formats/file_set.h"
#include "formats/html/html.h"
#include "report/changes.h"
#include "report/figure.h"

enum {
    OPTION_FAIL_OVER = FIRST_OPTION_AFTER_FILTERS,
    OPTION_METRIC,
    OPTION_INCLUSIVE,
    OPTION_FORMAT,
};

struct request {
    struct changes_options changes;
    struct filter filter, rest; /* the second borrows from the first */
    struct file_set sides[2];
    struct str metric;
    double fail_over; /* NAN when not asked for */
    bool json;
    const char *page;
};

static void read_request(struct request *request, struct options *options)
{
    for (int key; (key = options_next(options));) {
        if (key == OPTION_FAIL_OVER)
            request->fail_over = option_number(options, 0, 1e6);
        else if (key == OPTION_METRIC)
            request->metric = option_metric(options);
        else if (key == OPTION_INCLUSIVE)
            request->changes.inclusive = true;
        else if (key == OPTION_FORMAT)
            request->json = option_choice(options) == 1;
        else if (key == 'n')
            request->changes.limit = option_limit(options);
        else if (key == 'o')
            request->page = options->value;
        else
            filter_read_option(&request->filter, options);
    }
    bool with_rest = options->operand_count == 1 && !stretch_is_whole(request->filter.stretch);
    char **after = &options->operands[with_rest ? BEFORE : AFTER];
    if (options->operand_count != 2 && !with_rest)
        options_fail(options, "give BEFORE and AFTER, each a file or a folder of runs");
    if (strcmp(options->operands[BEFORE], "-") == 0 && strcmp(*after, "-") == 0)
        options_fail(options, "only one side can be standard input");
    if (request->page && !str_ends_with(str_of(request->page), STR(".html")))
        options_fail(options, "-o writes a page, so end its name in .html, unlike '%s'",
                     request->page);
    request->changes.grouping = request->filter.simplification.grouping;
    request->filter.simplification.to_compare = true;
    request->rest = request->filter;
    request->rest.stretch.inverted = with_rest;
    request->sides[BEFORE] = (struct file_set){options->operands, 1, &request->rest, &cli_warnings};
    request->sides[AFTER] = (struct file_set){after, 1, &request->filter, &cli_warnings};
}

static struct error *compare(struct request *request, struct diff *diff)
{
    struct error *error = request->page ? output_file_check(request->page) : NULL;
    if (!error)
        error = file_set_diff(request->sides, request->metric, diff);
    if (error)
        return error;
    for (size_t i = 0; i < diff->metric_count; i++)
        if (str_equal(diff->metrics[i].name, request->metric))
            request->changes.metric = i;
    return NULL;
}

static struct error *write_page(const struct request *request, const struct diff *diff)
{
    char *before = file_set_title(request->sides[BEFORE]),
         *after = file_set_title(request->sides[AFTER]);
    char *title = xasprintf("%s → %s", before, after);
    struct write_options options = {.metric = request->metric,
                                    .title = str_of(title),
                                    .filter = request->sides[AFTER].filter,
                                    .warnings = &cli_warnings};
    struct error *error = html_write_diff(diff, &options, request->page);
    free(title);
    free(after);
    free(before);
    return error;
}

static enum gate gate_of(const struct request *request, const struct diff *diff)
{
    return isnan(request->fail_over) ? GATE_PASSED
                                     : diff_gate(diff, request->changes.metric, request->fail_over);
}

static void print(const struct request *request, const struct diff *diff)
{
    if (!request->json) {
        struct view view = {stdout, cli_columns(stdout), cli_colour(stdout)};
        changes_text(diff, &request->changes, &view);
        return;
    }
    struct json_writer json = {.stream = stdout};
    jw_open(&json, '{');
    if (!isnan(request->fail_over))
        jw_bool(jw_key(&json, "regression"), gate_of(request, diff) == GATE_FAILED);
    changes_json(diff, &request->changes, &json);
    jw_close(&json, '}');
    putchar('\n');
}

static int gate(const struct request *request, const struct diff *diff)
{
    const struct change *total = &diff->totals[request->changes.metric];
    struct metric metric = diff->metrics[request->changes.metric];
    enum gate gate = gate_of(request, diff);
    if (!isnan(request->fail_over) && !diff->has_intervals && total->verdict == VERDICT_UNPROVEN)
        cli_say("--fail-over can't fail with one run on a side; give at least two, and better ten");
    else if (gate != GATE_PASSED)
        cli_say("the total of %.*s grew from %s to %s, which is over the limit of %g%%%s",
                STR_ARG(metric.name), figure_of(total->before, metric.unit).text,
                figure_of(total->after, metric.unit).text, request->fail_over,
                gate == GATE_UNPROVEN ? ", but the runs vary too much to prove it; give more" : "");
    return gate == GATE_FAILED ? EXIT_REGRESSION : EXIT_DONE;
}

static int run_diff(int argc, char **argv)
{
    struct options options = {.command = &diff_command, .argc = argc, .argv = argv};
    struct request request = {.fail_over = NAN};
    read_request(&request, &options);

    struct diff diff;
    diff_init(&diff);
    struct error *error = compare(&request, &diff);
    if (!error && gate_of(&request, &diff) == GATE_ESTIMATED)
        error = error_new("--fail-over needs an exact total, and caller/callee pairs give only an "
                          "estimate of what "
                          "--focus or --ignore leaves; trace with 'xhstack run --paths', or limit "
                          "a function's own "
                          "calls with 'xhstack report --budget'");
    if (!error)
        print(&request, &diff);
    if (!error && request.page)
        error = write_page(&request, &diff);
    int status = error ? cli_result(error) : gate(&request, &diff);
    diff_deinit(&diff);
    filter_deinit(&request.filter);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "show what got slower, faster, or is called more",
    .usage = "BEFORE AFTER [--fail-over PERCENT] [OPTIONS]",
    .description =
        "Compares two profiles, or two folders of runs. It follows the change in the total\n"
        "down to the calls that hold most of it, and says how sure each step is. With one\n"
        "run on a side, only the numbers of calls can be trusted.",
    .options =
        (const struct cli_option[]){
            {OPTION_FAIL_OVER, "fail-over", "PERCENT",
             "exit 3 if the total grew by more than this, and\nits 95% interval excludes zero"},
            {OPTION_METRIC, "metric", "METRIC",
             "what to compare: wt, cpu, mu, pmu, samples, calls"},
            {OPTION_INCLUSIVE, "inclusive", NULL, "list functions by inclusive, not self, values"},
            {'n', "limit", "ROWS", "how many rows to show in each list, or all"},
            FILTER_OPTIONS,
            {OPTION_FORMAT, "format", "text|json", "how to print the changes"},
            {'o', "output", "FILE.html", "also write them as a page"},
            {0},
        },
    .examples = "xhstack diff before/ after/\n"
                "xhstack diff before.pb.gz after.pb.gz --by package\n"
                "# What was different during the spike?\n"
                "xhstack diff redis.pb.gz --since 2.1 --until 2.3\n"
                "xhstack diff main/ branch/ --fail-over 5 -o diff.html",
    .run = run_diff,
};
