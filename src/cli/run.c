/* xhstack run: profiles a PHP script from start to end. */
#include "run/run.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/child.h"
#include "cli/files.h"
#include "report/report.h"

enum {
    OPTION_CPU = LONG_ONLY,
    OPTION_MEMORY,
    OPTION_NO_BUILTINS,
    OPTION_PATHS,
    OPTION_QUERIES,
    OPTION_GC,
    OPTION_SAMPLE,
    OPTION_ALLOCATIONS,
    OPTION_TIMELINE,
    OPTION_THRESHOLD,
    OPTION_MAX_CALLS,
    OPTION_CHILDREN,
    OPTION_EXTENSION,
};

enum { DEFAULT_RATE = 1000, MAX_RATE = 10000, US_PER_SECOND = 1000000 };

/* A call makes up to two runs in the time log, which must not get coarse. */
enum { DEFAULT_THRESHOLD_US = 100, DEFAULT_CALLS = 100000, MAX_CALLS = TIME_LOG_MOST_RUNS / 2 };

struct request {
    struct run_options run;
    bool sample, timeline;
    uint64_t rate;
    const char *output;
    const struct format *format;
    struct php_command php;
};

static void read_option(struct request *request, const struct options *options)
{
    switch (options->current->key) {
    case OPTION_CPU:
        request->run.flags |= RUN_CPU;
        break;
    case OPTION_MEMORY:
        request->run.flags |= RUN_MEMORY;
        break;
    case OPTION_NO_BUILTINS:
        request->run.flags |= RUN_NO_BUILTINS;
        break;
    case OPTION_PATHS:
        request->run.paths = true;
        break;
    case OPTION_QUERIES:
        request->run.queries = true;
        break;
    case OPTION_GC:
        request->run.gc_frame = true;
        break;
    case OPTION_SAMPLE:
        request->sample = true;
        break;
    case OPTION_ALLOCATIONS:
        request->run.allocations = true;
        break;
    case OPTION_TIMELINE:
        request->timeline = true;
        break;
    case OPTION_THRESHOLD:
        request->run.timeline_us = (unsigned)(option_time_ns(options, 1e-6, 1800) / NS_PER_US);
        break;
    case OPTION_MAX_CALLS:
        request->run.timeline_limit = (unsigned)option_integer(options, 1, MAX_CALLS);
        break;
    case 'r':
        if (!str_to_u64(str_of(options->value), 10, &request->rate) || request->rate == 0 ||
            request->rate > MAX_RATE)
            options_fail(options, "--rate takes samples a second, from 1 to %d, not '%s'", MAX_RATE,
                         options->value);
        break;
    case OPTION_CHILDREN:
        request->run.children = true;
        break;
    case OPTION_EXTENSION:
        request->run.extension = options->value;
        break;
    default:
        request->output = options->value;
    }
}

static void settle_timeline(struct request *request, const struct options *options)
{
    struct run_options *run = &request->run;
    if (!request->timeline && (run->timeline_us || run->timeline_limit))
        options_fail(options, "--threshold and --max-calls are for --timeline");
    if (request->timeline && request->sample && (run->timeline_us || run->timeline_limit))
        options_fail(options,
                     "--threshold and --max-calls are for traces, and can't go with --sample");
    /* Samples always keep their times. */
    if (!request->timeline || request->sample)
        return;
    run->queries = true;
    run->timeline_us = run->timeline_us ? run->timeline_us : DEFAULT_THRESHOLD_US;
    run->timeline_limit = run->timeline_limit ? run->timeline_limit : DEFAULT_CALLS;
}

static void read_request(struct request *request, struct options *options)
{
    while (options_next(options))
        read_option(request, options);
    if (request->run.allocations && (request->sample || request->timeline || request->run.queries ||
                                     (request->run.flags & (RUN_CPU | RUN_MEMORY))))
        options_fail(options, "--allocations can't go with --sample, --timeline, --cpu, --memory "
                              "or --queries; run the script once for each");
    settle_timeline(request, options);
    if (request->rate && !request->sample)
        options_fail(options, "--rate is for --sample");
    if (request->sample && request->run.flags)
        options_fail(options, "--cpu, --memory and --no-builtins are for traces, and can't go with "
                              "--sample");
    if (request->sample)
        request->run.interval_us = US_PER_SECOND / (request->rate ? request->rate : DEFAULT_RATE);
    if (request->output)
        request->format = option_format(options, request->output, NULL);
    else
        request->run.gc_frame = true;
}

static bool saves_times(const struct request *request)
{
    return request->output &&
           str_is_one_of(str_of(request->format->name), "pprof html perfetto speedscope");
}

/* Who holds memory, who churns it, and through which calls the most of it came. */
static struct error *print_allocations(const struct profile *profile, const struct view *view)
{
    static const struct {
        const char *title;
        struct report_options options;
    } parts[] = {
        {NULL, {.kind = REPORT_LINES, .limit = 10, .one_metric = true}},
        {"The calls that led to the most live memory:",
         {.kind = REPORT_CHAINS, .limit = 2, .call_lines = true, .no_heading = true}},
        {"Allocated in all, freed or not:",
         {.kind = REPORT_LINES,
          .metric = STR_INIT("allocated"),
          .limit = 10,
          .one_metric = true,
          .no_heading = true}},
    };
    struct error *error = NULL;
    for (size_t i = 0; !error && i < ARRAY_SIZE(parts); i++) {
        if (parts[i].title) {
            fputc('\n', view->stream);
            view_paragraph(view, TINT_STRONG, "%s", parts[i].title);
        }
        error = report_text(profile, &parts[i].options, view);
    }
    return error;
}

static struct error *deliver(const struct request *request, const struct profile *profile)
{
    if (request->timeline && !saves_times(request))
        cli_say("this output has only the sums; -o FILE.pb.gz or FILE.html keeps the timeline");
    if (request->output) {
        if (request->timeline)
            vector_each (note, &profile->notes)
                cli_say("%.*s", (int)note->size, note->data);
        const word_list *rest = &request->php.rest;
        struct write_options options = {
            .title = str_basename(str_of(rest->count ? rest->items[0] : "php")),
            .warnings = &cli_warnings};
        return format_write_file(request->format, profile, &options, request->output);
    }
    struct output_file out;
    struct error *error = output_file_open("-", &out);
    if (error)
        return error;
    struct view view = {out.stream, cli_columns(out.stream), cli_colour(out.stream)};
    /* Counts of samples would only repeat their times. */
    struct report_options options = {.one_metric = request->sample};
    error = request->run.allocations ? print_allocations(profile, &view)
                                     : report_text(profile, &options, &view);
    if (!error)
        return output_file_commit(&out);
    output_file_discard(&out);
    return error;
}

/* The script can't always be run again, so what can't be delivered stays on disk. */
static int finish(const struct request *request, struct run *run)
{
    struct profile profile;
    int status = cli_result(run_collect(run, &profile));
    if (status == EXIT_DONE) {
        struct error *error = deliver(request, &profile);
        run->keep = error && error->code != EPIPE;
        if (run->keep)
            status = cli_result(error);
        else
            error_free(error);
    }
    if (run->keep)
        cli_say("the profile is kept in %s; give that folder to `xhstack %s`, and then delete it",
                run->runs_folder, request->output ? "convert" : "report");
    profile_deinit(&profile);
    return status;
}

static int start_and_finish(const struct request *request, struct run *run)
{
    char **argv = php_command_argv(&request->php);
    pid_t pid;
    int status = child_start(argv, &pid);
    free(argv);
    if (status != EXIT_DONE)
        return status;
    status = child_exit_status(run_wait(run, pid));

    cli_forward_interrupts(0);
    cli_catch_interrupts();
    /* Let these be errors of a write, so that the folder is kept or removed as it should be. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int own_status = finish(request, run);
    return status ? status : own_status;
}

static int profile_command(struct request *request)
{
    struct error *error = request->output ? output_file_check(request->output) : NULL;
    if (error)
        return cli_result(error);
    struct run run;
    error = run_prepare(&run, &request->run, &request->php);
    int status = error ? cli_result(error) : start_and_finish(request, &run);
    run_deinit(&run);
    return status;
}

static int run_script(int argc, char **argv)
{
    struct options options = {.command = &run_command, .argc = argc, .argv = argv};
    struct request request = {.run.warnings = &cli_warnings};
    read_request(&request, &options);
    struct error *error = php_command_parse(options.operands, &request.php);
    int status =
        error ? cli_usage_error(&run_command, "%s", error->message) : profile_command(&request);
    error_free(error);
    php_command_deinit(&request.php);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "count and time every call of a PHP script, or sample it",
    .usage = "[--cpu] [--memory] [--paths] [--children] [-o FILE] -- COMMAND...\n"
             "--timeline [--threshold TIME] [--children] -o FILE -- COMMAND...\n"
             "--sample [-r HZ] [--children] [-o FILE] -- COMMAND...\n"
             "--allocations [--children] [-o FILE] -- COMMAND...",
    .description =
        "Runs a PHP script under the xhprof extension, with no edit to code or ini files,\n"
        "and prints the functions that cost most, also if the script exits, dies or is\n"
        "ended by a signal. COMMAND is php SCRIPT, or a script that starts with #!, and\n"
        "may follow env NAME=VALUE. The exit status is the script's.\n"
        "\n"
        "--allocations gives two estimates in bytes: all that each line allocated, and\n"
        "what of that was live when the script ended or reached its memory_limit.",
    .options =
        (const struct cli_option[]){
            {OPTION_CPU, "cpu", NULL, "measure CPU time too"},
            {OPTION_MEMORY, "memory", NULL, "measure changes in memory use too"},
            {OPTION_PATHS, "paths", NULL, "keep whole call paths, for an exact flame graph"},
            {OPTION_QUERIES, "queries", NULL, "show SQL queries and URLs, without their values"},
            {OPTION_NO_BUILTINS, "no-builtins", NULL, "leave PHP's own functions out"},
            {OPTION_GC, "gc", NULL, "give the garbage collector its own frame in -o too"},
            {OPTION_TIMELINE, "timeline", NULL, "keep calls in order too, with memory and queries"},
            {OPTION_THRESHOLD, "threshold", "TIME",
             "the timeline's shortest call; 100us unless told"},
            {OPTION_MAX_CALLS, "max-calls", "N", "how many it keeps; 100000 unless told"},
            {OPTION_SAMPLE, "sample", NULL, "take samples, which hardly slows the script"},
            {'r', "rate", "HZ", "samples a second; 1000 unless told"},
            {OPTION_ALLOCATIONS, "allocations", NULL,
             "find the lines that allocate and leak memory"},
            {OPTION_CHILDREN, "children", NULL, "add its forks, and each PHP that it starts"},
            {OPTION_EXTENSION, "extension", "FILE", "the xhprof.so that was built for this PHP"},
            {'o', "output", "FILE", "write a file instead: report.html, run.xhprof"},
            {0},
        },
    .examples = "xhstack run -- php import.php data.csv\n"
                "xhstack run --paths --children -o report.html -- vendor/bin/phpunit\n"
                "xhstack run --timeline -o report.html -- php import.php data.csv\n"
                "xhstack run --allocations -- php -d memory_limit=64M export.php\n"
                "# a minute of a worker that never ends\n"
                "timeout 60 xhstack run --sample -- env APP_ENV=prod ./worker",
    .runs_a_program = true,
    .run = run_script,
};
