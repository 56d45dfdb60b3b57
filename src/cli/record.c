/* xhstack record: many rounds of stacks, merged into call chains. */
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/child.h"
#include "cli/files.h"
#include "cli/progress.h"
#include "cli/push_stream.h"
#include "cli/target.h"
#include "formats/format.h"
#include "profile/simplify.h"
#include "report/report.h"

#define LONGEST_DURATION_S 1e9

enum { OPTION_TO = FIRST_OWN_OPTION, OPTION_FOLD, OPTION_DEPTH, OPTION_ONE_LINE };

struct record_request {
    struct target target;
    struct loop_limits limits;
    const char *output, *format_name;
    const struct format *format;
    char **command; /* NULL for none */
    struct push_stream stream;
    bool streams;
    struct report_options chains; /* how to print them */
    bool fold_libc;
};

static void choose_format(const struct options *options, struct record_request *request)
{
    if (request->format_name && !request->output)
        request->output = "-";
    if (request->output)
        request->format = option_format(options, request->output, request->format_name);
}

/* Prints the words as they would be typed at a shell, each after a space. */
static void print_words(char *const *words, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        bool quoted = !words[i][0] || strpbrk(words[i], " \t\n!\"#$&'()*;<>?[\\]`{|}~");
        fputs(quoted ? " '" : " ", stderr);
        for (const char *byte = words[i]; *byte; byte++)
            fprintf(stderr, *byte == '\'' ? "'\\%c'" : "%c", *byte);
        fputs(quoted ? "'" : "", stderr);
    }
}

static void print_meaning(const struct options *options, const char *meaning, const char *option,
                          int word_count)
{
    fprintf(stderr, "  %-28s xhstack", meaning);
    print_words(options->argv, options->operands - options->argv);
    fprintf(stderr, " %s", option);
    print_words(options->operands, word_count);
    fputc('\n', stderr);
}

/* Who types `record redis-server` may mean the Redis that runs, and must not get a second one. */
static void question_command(const struct options *options)
{
    const char *name = options->operands[0];
    if (!isatty(STDIN_FILENO) || !(isatty(STDOUT_FILENO) || isatty(STDERR_FILENO))) {
        cli_say("starting '%s' as a command; put -- before it to say so, or --process to sample "
                "one that is running",
                name);
        return;
    }
    cli_say("'%s' has no -- before it, so nothing was started. Which do you mean?", name);
    print_meaning(options, "sample the one that runs:", "--process", 1);
    print_meaning(options, "start one, and sample that:", "--", options->operand_count);
    exit(EXIT_USAGE);
}

static void read_request(struct options *options, struct record_request *request)
{
    for (int key; (key = options_next(options));) {
        if (key == 'n')
            request->limits.rounds = (uint64_t)option_integer(options, 1, INT64_MAX);
        else if (key == 'd')
            request->limits.duration_ns = option_time_ns(options, 0.001, LONGEST_DURATION_S);
        else if (key == 'o')
            request->output = options->value;
        else if (key == OPTION_TO)
            request->format_name = options->value;
        else if (key == OPTION_FOLD)
            request->fold_libc = true;
        else if (key == OPTION_DEPTH)
            request->chains.depth = (size_t)option_integer(options, 1, INT32_MAX);
        else if (key == OPTION_ONE_LINE)
            request->chains.one_line = true;
        else if (!push_stream_read_option(&request->stream, options))
            target_read_option(&request->target, options);
    }
    request->command = options->operand_count ? options->operands : NULL;
    request->streams = push_stream_wanted(&request->stream, options);
    request->target.record.sums_only = request->streams;
    bool names_process = request->target.pids.count || request->stream.pid_file;
    if (request->command && names_process)
        options_fail(options,
                     "give processes or -- COMMAND, not both ('%s' is taken for a command)",
                     request->command[0]);
    if (!request->command && !names_process)
        options_fail(options, NO_PROCESS_MESSAGE ", or start one with -- COMMAND");
    choose_format(options, request);
    if (request->streams && request->output)
        options_fail(options, "give -o FILE or --pyroscope URL, not both");
    if ((request->fold_libc || request->chains.depth || request->chains.one_line) &&
        (request->streams || request->output))
        options_fail(options, "--fold-libc, --depth and --one-line are for printed chains; give "
                              "them to 'xhstack report' when you read the saved profile");
    if (request->command && !options->after_dashes)
        question_command(options);
}

static void sample(const struct record_request *request, struct recorder *recorder)
{
    struct loop loop;
    loop_init(&loop, recorder, request->limits);
    if (!request->command) /* a command has the terminal to itself */
        progress_add_to(&loop);
    loop_warm_up(&loop);
    loop_run(&loop);
    loop_deinit(&loop);
    cli_set_status(STR(""));
}

static void print_summary(FILE *stream, const struct profile *profile,
                          const struct report_options *options, const struct record_counts *counts)
{
    int64_t chains = (int64_t)report_count_chains(profile, options);
    fprintf(stream, "%s round%s, %s stack%s, %s unique chain%s, in %.2f s with %s stop%s\n",
            grouped((int64_t)counts->rounds).text, plural(counts->rounds),
            grouped((int64_t)counts->stacks).text, plural(counts->stacks), grouped(chains).text,
            plural((uint64_t)chains), (double)profile->duration_ns / NS_PER_SECOND,
            counts->stops ? grouped((int64_t)counts->stops).text : "no", plural(counts->stops));
}

static void print_chains(const struct record_request *request, const struct profile *profile,
                         const struct record_counts *counts)
{
    struct profile folded = {0};
    if (request->fold_libc) {
        cli_result(tree_simplify(profile, (struct simplification){.fold_libc = true}, &folded));
        profile = &folded;
    }
    struct view view = {stdout, cli_columns(stdout), cli_colour(stdout)};
    if (counts->stacks) {
        cli_result(report_text(profile, &request->chains, &view));
        putchar('\n');
        cli_result(report_activity(profile, &view));
    }
    print_summary(stdout, profile, &request->chains, counts);
    profile_deinit(&folded);
}

static void explain_empty_result(const struct record_options *options)
{
    if (options->mode == RECORD_CPU)
        cli_say("no thread was seen running; --mode wall shows where they wait");
    else if (options->inspect.frames == FRAMES_PHP)
        cli_say(NO_PHP_MESSAGE);
}

static int save_or_print(const struct record_request *request, struct recorder *recorder)
{
    struct record_counts counts = *recorder_counts(recorder);
    struct profile profile;
    recorder_take(recorder, &profile);

    int status = EXIT_DONE;
    if (request->output) {
        struct write_options options = {.title = profile_fact(&profile, STR("program")),
                                        .warnings = &cli_warnings};
        status =
            cli_result(format_write_file(request->format, &profile, &options, request->output));
    }
    /* What couldn't be saved is printed, so that it isn't lost. */
    if (!request->output || status != EXIT_DONE)
        print_chains(request, &profile, &counts);
    else
        print_summary(stderr, &profile, &request->chains, &counts);
    vector_each (note, &profile.notes)
        cli_say("%s", note->data);
    if (counts.stacks == 0 && counts.rounds > 0 && counts.idle_stacks == 0)
        explain_empty_result(&request->target.record);
    profile_deinit(&profile);
    return status;
}

static int record_with(const struct record_request *request, struct recorder *recorder)
{
    if (request->streams)
        return push_stream_run(&request->stream, &request->target, recorder, request->limits);
    sample(request, recorder);
    if (!request->command && recorder_process_count(recorder) == 0)
        cli_say("the target has exited; what was sampled is kept");
    bool partial = !request->command && recorder_counts(recorder)->unreadable_children > 0;
    int status = save_or_print(request, recorder);
    return partial ? EXIT_FAILED : status;
}

static int record_processes(const struct record_request *request)
{
    target_raise_file_limit();
    struct recorder *recorder = request->target.pids.count ? target_start_recorder(&request->target)
                                                           : target_new_recorder(&request->target);
    if (!recorder)
        return EXIT_FAILED;
    cli_catch_interrupts();
    int status = record_with(request, recorder);
    recorder_free(recorder);
    return status;
}

static int record_new_command(const struct record_request *request)
{
    struct recorder *recorder = target_new_recorder(&request->target);
    recorder_prepare(recorder);
    pid_t pid;
    int status = child_start(request->command, &pid);
    if (status != EXIT_DONE) {
        recorder_free(recorder);
        return status;
    }
    target_raise_file_limit(); /* only now, or the command would inherit it */
    struct error *error = recorder_add_process(recorder, pid);
    if (error && error->code != ESRCH) {
        status = cli_result(error);
    } else {
        error_free(error);
        status = record_with(request, recorder);
    }
    if (!cli_interrupted() && !child_has_ended(pid))
        cli_say("sampling is over; waiting for %s to end", request->command[0]);
    recorder_free(recorder);
    fflush(stdout);
    int command_status = child_wait(pid);
    return command_status ? command_status : status;
}

static int run_record(int argc, char **argv)
{
    struct options options = {.command = &record_command, .argc = argc, .argv = argv};
    struct record_request request = {
        .limits.interrupted = cli_interrupted,
        .chains = {.kind = REPORT_CHAINS, .no_heading = true},
    };
    target_init(&request.target);
    push_stream_init(&request.stream);
    read_request(&options, &request);
    /* A message that nobody reads must not cost the recording. */
    if (request.streams || (request.output && strcmp(request.output, "-") != 0))
        cli_survive_signal(SIGPIPE);

    int status = request.output ? cli_result(output_file_check(request.output)) : EXIT_DONE;
    if (request.streams)
        status = cli_result(push_stream_open(&request.stream));
    if (status == EXIT_DONE)
        status = request.command ? record_new_command(&request) : record_processes(&request);
    push_stream_deinit(&request.stream);
    target_deinit(&request.target);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "sample stacks, and merge them into unique call chains",
    .usage = "(PID... | --process NAME | --cgroup PATH) [OPTIONS]\n"
             "[OPTIONS] -- COMMAND...",
    .description =
        "Takes a stack from every thread, round after round, and prints each unique call\n"
        "chain once, with its count and share. It ends after -n rounds or the time -d, at\n"
        "Ctrl-C, or when the target exits, and keeps what it has sampled.",
    .options =
        (const struct cli_option[]){
            SAMPLING_OPTIONS,
            {'n', "rounds", "ROUNDS", "end after this many rounds"},
            {'d', "duration", "TIME", "end after this long: 30, 200ms, 5m"},
            {'o', "output", "FILE",
             "save the profile, in the format that the name says:\n"
             ".pb.gz, .folded, .html, .svg and more"},
            {OPTION_TO, "to", "FORMAT", "save it in this format, whatever the name"},
            {OPTION_FOLD, "fold-libc", NULL, "hide the calls that libc makes to itself"},
            {OPTION_DEPTH, "depth", "N", "cut the chains to their innermost N functions"},
            {OPTION_ONE_LINE, "one-line", NULL, "print each chain on one line, as pt-pmp does"},
            INSPECT_OPTIONS,
            PUSH_STREAM_OPTIONS,
            {0},
        },
    .examples = "xhstack record -p 812 -n 2000\n"
                "# Where does the CPU time go?\n"
                "xhstack record -p 812 --mode cpu -d 30 -o cpu.html\n"
                "# A PHP-FPM pool, without ever stopping a worker:\n"
                "xhstack record --process php-fpm --children --frames php -d 1m -o pool.pb.gz\n"
                "xhstack record -o build.folded --children -- make\n"
                "# Without end, to a profiling server:\n"
                "xhstack record -p 812 --pyroscope http://localhost:4040 --service cache",
    .runs_a_program = true,
    .run = run_record,
};
