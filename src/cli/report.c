/* xhstack report: profiles in, tables out. */
#include <errno.h>

#include "cli/files.h"
#include "formats/convert.h"
#include "formats/file_set.h"
#include "report/budgets.h"
#include "report/groups.h"
#include "report/runs.h"
#include "report/stalls.h"

enum {
    OPTION_CHAINS = FIRST_OPTION_AFTER_FILTERS,
    OPTION_FUNCTION,
    OPTION_LINES,
    OPTION_SOURCE,
    OPTION_SOURCE_DIR,
    OPTION_WITH_SOURCE,
    OPTION_DEPTH,
    OPTION_ONE_LINE,
    OPTION_QUERIES,
    OPTION_RUNS,
    OPTION_BUDGET,
    OPTION_STALLS,
    OPTION_SORT,
    OPTION_INCLUSIVE,
    OPTION_METRIC,
    OPTION_AVERAGE,
    OPTION_MATCH,
    OPTION_GROUP_BY,
    OPTION_FORMAT,
};

struct request {
    struct report_options report;
    struct filter filter;
    struct str group_by;
    int64_t stall_ns; /* 0 unless stalls are asked for */
    budget_list budgets;
    bool json, lists_runs, with_source;
    const char *output;
    const char *text_option; /* the last option given that applies only to a printed report */
};

static void choose_kind(struct request *request, const struct options *options,
                        enum report_kind kind)
{
    if (request->report.kind != REPORT_FUNCTIONS)
        options_fail(options, "give only one of --chains, --function, --source and --queries");
    request->report.kind = kind;
}

static void choose_metric(struct request *request, const struct options *options)
{
    struct str metric = option_metric(options);
    if (request->report.metric.size && !str_equal(request->report.metric, metric))
        options_fail(options, "--sort and --metric both choose what to sort by; name one metric");
    request->report.metric = metric;
}

static void add_budget(struct request *request, const struct options *options)
{
    struct budget budget;
    struct error *error = budget_parse(options->value, &budget);
    if (error) {
        int status = cli_usage_error(options->command, "%s", error->message);
        error_free(error);
        exit(status);
    }
    vector_push(&request->budgets, budget);
}

static void read_text_option(struct request *request, const struct options *options)
{
    struct report_options *report = &request->report;
    request->text_option = options->current->name;
    switch (options->current->key) {
    case OPTION_CHAINS:
        choose_kind(request, options, REPORT_CHAINS);
        break;
    case OPTION_FUNCTION:
        choose_kind(request, options, REPORT_FUNCTION);
        report->function = str_of(options->value);
        break;
    case OPTION_LINES:
        report->call_lines = true;
        break;
    case OPTION_SOURCE:
        choose_kind(request, options, REPORT_SOURCE);
        report->function = str_of(options->value);
        break;
    case OPTION_DEPTH:
        report->depth = (size_t)option_integer(options, 1, INT32_MAX);
        break;
    case OPTION_ONE_LINE:
        report->one_line = true;
        break;
    case OPTION_QUERIES:
        choose_kind(request, options, REPORT_QUERIES);
        break;
    case OPTION_RUNS:
        request->lists_runs = true;
        break;
    case OPTION_BUDGET:
        add_budget(request, options);
        break;
    case OPTION_STALLS:
        request->stall_ns = option_time_ns(options, 1e-6, LONGEST_PROFILE_S);
        break;
    case OPTION_SORT:
        if (strcmp(options->value, "name") == 0)
            report->order = ORDER_NAME;
        else
            choose_metric(request, options);
        break;
    case OPTION_INCLUSIVE:
        report->order = ORDER_INCLUSIVE;
        break;
    case OPTION_AVERAGE:
        report->average = true;
        break;
    case OPTION_MATCH:
        report->match = str_of(options->value);
        break;
    case OPTION_GROUP_BY:
        request->group_by = str_of(options->value);
        break;
    case OPTION_FORMAT:
        request->json = option_choice(options) == 1;
        break;
    default:
        report->limit = option_limit(options);
    }
}

/* Some options go with a kind of report, and choose it when they stand alone. */
static void settle_kind(struct request *request, const struct options *options)
{
    struct report_options *report = &request->report;
    if ((report->depth || report->one_line) && report->kind != REPORT_CHAINS) {
        if (report->kind != REPORT_FUNCTIONS)
            options_fail(options, "--depth and --one-line are for --chains");
        report->kind = REPORT_CHAINS;
    }
    if (report->call_lines && report->kind == REPORT_FUNCTIONS)
        report->kind = REPORT_LINES;
    report->grouping = request->filter.simplification.grouping;
    bool needs_lines = report->call_lines || report->kind == REPORT_SOURCE || request->with_source;
    if (report->grouping != BY_FUNCTION && (needs_lines || report->kind == REPORT_QUERIES))
        options_fail(options,
                     "--by leaves no lines, source or queries; to see those of one %s, "
                     "use --focus",
                     grouping_name(report->grouping));
    if (request->with_source && !str_ends_with(str_of(request->output), STR(".html")))
        options_fail(options, "--with-source is for a page, so add -o FILE.html; to print a "
                              "function's source, use --source NAME");
    if (report->source_folder && report->kind != REPORT_SOURCE && !request->with_source)
        options_fail(options, "--source-dir goes with --source NAME or --with-source");
}

static void read_request(struct request *request, struct options *options)
{
    for (int key; (key = options_next(options));) {
        if (key >= LONG_ONLY && key < FIRST_OPTION_AFTER_FILTERS) {
            filter_read_option(&request->filter, options);
        } else if (key == 'o') {
            request->output = options->value;
        } else if (key == OPTION_SOURCE_DIR) {
            request->report.source_folder = options->value;
        } else if (key == OPTION_WITH_SOURCE) {
            request->with_source = true;
        } else if (key == OPTION_METRIC) {
            choose_metric(request, options);
            request->report.one_metric = true;
        } else {
            read_text_option(request, options);
        }
    }
    settle_kind(request, options);
    enum report_kind kind = request->report.kind;
    if (options->operand_count == 0)
        options_fail(options, "no file given; name a profile, a folder, or - for standard input");
    if (request->output && request->text_option)
        options_fail(options, "--%s is for the printed report, and can't go with -o",
                     request->text_option);
    if (request->budgets.count &&
        (kind != REPORT_FUNCTIONS || request->lists_runs || request->group_by.size ||
         request->report.average || request->report.match.size))
        options_fail(options, "--budget checks each run, and can't go with another view, "
                              "--group-by, --average or --match");
    if (request->lists_runs &&
        (kind != REPORT_FUNCTIONS || request->group_by.size || request->report.average))
        options_fail(
            options,
            "--runs lists each run, and can't go with another view, --group-by or --average");
    if (request->stall_ns &&
        (kind != REPORT_FUNCTIONS || request->lists_runs || request->group_by.size ||
         request->report.average || request->report.match.size))
        options_fail(options,
                     "--stalls can't go with another view, --group-by, --average or --match");
    if (request->group_by.size && (kind == REPORT_FUNCTION || kind == REPORT_SOURCE))
        options_fail(options, "--group-by can't go with --%s; choose a group with --label",
                     kind == REPORT_SOURCE ? "source" : "function");
    if (request->report.match.size && (kind == REPORT_CHAINS || kind == REPORT_FUNCTION))
        options_fail(options, "--match chooses among functions; to choose chains, use --focus");
}

/* Either `profile` or `groups` is NULL. */
static struct error *print(const struct request *request, const struct profile *profile,
                           const struct groups *groups)
{
    if (!request->json) {
        struct view view = {stdout, cli_columns(stdout), cli_colour(stdout)};
        return groups ? report_groups_text(groups, &request->report, &view)
                      : report_text(profile, &request->report, &view);
    }
    /* The JSON is built in memory first, so that a failure doesn't print half an object. */
    char *text;
    size_t size;
    struct json_writer json = {.stream = open_memstream(&text, &size)};
    if (!json.stream)
        return error_errno(errno, "cannot make the report");
    jw_open(&json, '{');
    struct error *error = groups ? report_groups_json(groups, &request->report, &json)
                                 : report_json(profile, &request->report, &json);
    jw_close(&json, '}');
    if (fclose(json.stream) != 0 && !error)
        error = error_errno(errno, "cannot make the report");
    if (!error)
        puts(text);
    free(text);
    return error;
}

static struct error *report_by_group(const struct request *request, struct file_set files)
{
    struct groups groups = {.key = request->group_by};
    struct error *error = file_set_group(files, &groups);
    if (!error)
        error = print(request, NULL, &groups);
    groups_deinit(&groups);
    return error;
}

static struct error *report_merged(const struct request *request, struct file_set files)
{
    struct profile sum;
    struct error *error = file_set_merge(files, &sum);
    if (!error)
        error = print(request, &sum, NULL);
    profile_deinit(&sum);
    return error;
}

static struct error *list_stalls(const struct request *request, struct file_set files)
{
    struct profile sum;
    struct error *error = file_set_merge(files, &sum);
    profile_note_time_limits(&sum);
    if (!error && request->json)
        error = report_stalls_json(&sum, request->stall_ns, request->report.limit, stdout);
    else if (!error)
        error = report_stalls_text(&sum, request->stall_ns, request->report.limit,
                                   &(struct view){stdout, cli_columns(stdout), cli_colour(stdout)});
    profile_deinit(&sum);
    return error;
}

static struct error *list_runs(const struct request *request, const struct options *options,
                               struct file_set files)
{
    enum run_order order;
    struct str sort = request->report.order == ORDER_NAME ? STR("name") : request->report.metric;
    if (!run_order_named(sort, &order))
        options_fail(options,
                     "--runs sorts by time, duration, path, status or memory, not by '%.*s'",
                     STR_ARG(sort));
    struct run_list runs = {0};
    struct error *error = file_set_list(files, &runs);
    run_list_sort(&runs, order);
    if (!error && request->json)
        report_runs_json(&runs, &request->report, stdout);
    else if (!error)
        report_runs_text(&runs, &request->report,
                         &(struct view){stdout, cli_columns(stdout), cli_colour(stdout)});
    run_list_deinit(&runs);
    return error;
}

/* A broken budget outweighs one that can't be decided. */
static int judge_budgets(const budget_list *budgets)
{
    bool is_broken = false, is_undecided = false;
    vector_each (budget, budgets) {
        if (!budget->has_matched)
            cli_say("no function matches '%.*s' in any run; a pattern is a whole name, in which * "
                    "is any text",
                    STR_ARG(budget->pattern));
        if (budget->lacking)
            cli_say("'%.*s' is not checked in the runs that lack its metric",
                    STR_ARG(budget->rule));
        is_broken |= budget->broken > 0;
        is_undecided |= budget->undecided > 0;
    }
    if (is_broken || !is_undecided)
        return is_broken ? EXIT_REGRESSION : EXIT_DONE;
    return cli_result(
        error_new("the profiles give only bounds for a budget, and its limit lies between them; "
                  "give each run by itself, traced with 'xhstack run --paths'"));
}

static int check_budgets(struct request *request, struct file_set files)
{
    struct error *error = file_set_check_budgets(files, &request->budgets);
    if (!error && request->json)
        report_budgets_json(&request->budgets, stdout);
    else if (!error)
        report_budgets_text(&request->budgets,
                            &(struct view){stdout, cli_columns(stdout), cli_colour(stdout)});
    int status = error ? cli_result(error) : judge_budgets(&request->budgets);
    budget_list_deinit(&request->budgets);
    filter_deinit(&request->filter);
    return status;
}

static int run_report(int argc, char **argv)
{
    struct options options = {.command = &report_command, .argc = argc, .argv = argv};
    struct request request = {0};
    read_request(&request, &options);

    struct file_set files = {options.operands, options.operand_count, &request.filter,
                             &cli_warnings};
    if (request.budgets.count)
        return check_budgets(&request, files);
    struct error *error;
    struct write_options writing = {.metric = request.report.metric,
                                    .with_source = request.with_source,
                                    .source_folder = request.report.source_folder};
    if (request.output)
        error = convert_files(files, writing, option_format(&options, request.output, NULL),
                              request.output);
    else if (request.stall_ns)
        error = list_stalls(&request, files);
    else if (request.lists_runs)
        error = list_runs(&request, &options, files);
    else if (request.group_by.size)
        error = report_by_group(&request, files);
    else
        error = report_merged(&request, files);
    filter_deinit(&request.filter);
    return cli_result(error);
}

const struct command report_command = {
    .name = "report",
    .summary = "show the top functions or the call chains of saved profiles",
    .usage = "FILE... [--chains | --function NAME | --queries | --runs] [OPTIONS]\n"
             "FILE... (--lines | --source NAME | --by file|module|package) [OPTIONS]",
    .description = "Merges xhprof runs, pprof files, folded stacks or stack logs, and shows the\n"
                   "functions that cost most. A FILE may be a folder, or - for standard input.\n"
                   "\"self\" is spent in a function's own code; \"incl\" includes what it calls.",
    .options =
        (const struct cli_option[]){
            {OPTION_CHAINS, "chains", NULL, "show each unique call chain"},
            {OPTION_FUNCTION, "function", "NAME",
             "show one function, with its callers and callees"},
            {OPTION_LINES, "lines", NULL,
             "show the hottest lines; with --chains or\n--function, the line of each call"},
            {OPTION_SOURCE, "source", "NAME", "show a function's source, with each line's share"},
            {OPTION_SOURCE_DIR, "source-dir", "FOLDER", "where the source is on this machine"},
            {OPTION_WITH_SOURCE, "with-source", NULL,
             "put source code into the page that -o writes"},
            {OPTION_DEPTH, "depth", "N", "show chains, cut to their innermost N functions"},
            {OPTION_ONE_LINE, "one-line", NULL, "show chains, each on one line as pt-pmp does"},
            {OPTION_QUERIES, "queries", NULL, "show queries and URLs, and who issued each"},
            {OPTION_RUNS, "runs", NULL,
             "list each request; --sort then takes time,\nduration, path, status or memory"},
            {OPTION_BUDGET, "budget", "RULE",
             "exit 3 if a run breaks a rule such as\n'calls(PDO::*)<=10' or 'wt(main())<=200ms'"},
            {OPTION_STALLS, "stalls", "TIME",
             "list each time that a thread stayed in one piece\nof work, or PHP in one request, "
             "for this long"},
            {OPTION_SORT, "sort", "METRIC", "wt, cpu, mu, pmu, samples, calls or name"},
            {OPTION_INCLUSIVE, "inclusive", NULL, "sort by inclusive values, not by self values"},
            {OPTION_METRIC, "metric", "METRIC", "sort by this metric, and show no other"},
            {OPTION_AVERAGE, "average", NULL, "show the average of the runs, not their sum"},
            {'n', "limit", "ROWS", "how many rows to show, or all"},
            {OPTION_MATCH, "match", "TEXT", "list only functions with TEXT in their names"},
            {OPTION_GROUP_BY, "group-by", "KEY",
             "a report for each value of a label:\npath, thread, pid"},
            FILTER_OPTIONS,
            {OPTION_FORMAT, "format", "text|json", "how to print the report"},
            {'o', "output", "FILE", "write a file instead, as convert does: report.html"},
            {0},
        },
    .examples = "xhstack report runs/ --average --sort cpu\n"
                "xhstack report runs/ --function 'Cache::lock'\n"
                "xhstack report runs/ --runs --sort duration -n 10\n"
                "xhstack report runs/ --budget 'calls(PDO::*)<=10'\n"
                "xhstack report gstack.log --chains\n"
                "xhstack report redis.pb.gz --no-idle --lines\n"
                "xhstack report redis.pb.gz --stalls 100ms\n"
                "# Which plugin is to blame?\n"
                "xhstack report site.pb.gz --by package\n"
                "xhstack report pool.pb.gz --group-by path",
    .run = run_report,
};
