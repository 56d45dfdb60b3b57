/* xhstack heap: who holds a PHP process's memory. */
#include "inspect/heap.h"

#include "base/file.h"
#include "cli/files.h"
#include "formats/file_set.h"
#include "process/find.h"
#include "profile/holders.h"
#include "report/heap.h"

enum {
    OPTION_CORE = FIRST_OPTION_AFTER_FILTERS,
    OPTION_EXE,
    OPTION_PROCESS,
    OPTION_CGROUP,
    OPTION_TID,
    OPTION_DIFF,
    OPTION_FORMAT,
    OPTION_LIMIT,
    OPTION_STOP,
    OPTION_NO_STOP,
    OPTION_PHP_LAYOUT,
};

struct heap_request {
    const char *process, *core, *executable, *output;
    int process_key; /* the option that gave `process` */
    struct inspect_options inspect;
    pid_t tid;
    size_t limit;
    bool compares, json;
};

static void read_process(const struct options *options, int key, struct heap_request *request)
{
    if (request->process)
        options_fail(options, "give one process at a time");
    if (!options->value[0])
        options_fail(options, "--%s needs a value, %s", options->current->name,
                     options->current->value);
    request->process = options->value;
    request->process_key = key;
}

static pid_t read_tid(const struct options *options)
{
    uint64_t tid;
    if (!str_to_u64(str_of(options->value), 10, &tid) || tid == 0 || tid > INT32_MAX)
        options_fail(options, "'%s' is not a thread's id", options->value);
    return (pid_t)tid;
}

static void read_option(const struct options *options, int key, struct heap_request *request)
{
    if (key == 'o')
        request->output = options->value;
    else if (key == 'p' || key == OPTION_PROCESS || key == OPTION_CGROUP)
        read_process(options, key, request);
    else if (key == OPTION_CORE)
        request->core = options->value;
    else if (key == OPTION_EXE)
        request->executable = options->value;
    else if (key == OPTION_TID)
        request->tid = read_tid(options);
    else if (key == OPTION_DIFF)
        request->compares = true;
    else if (key == OPTION_FORMAT)
        request->json = option_choice(options) == 1;
    else if (key == OPTION_LIMIT)
        request->limit = option_limit(options);
    else if (key == OPTION_PHP_LAYOUT)
        request->inspect.php.layout_path = options->value;
    else if (request->inspect.stops)
        options_fail(options, "give only one of --stop and --no-stop");
    else
        request->inspect.stops = key == OPTION_STOP ? STOP_ON_REQUEST : STOP_NEVER;
}

static void print(const struct heap_request *request, struct heap_report report)
{
    report.limit = request->limit;
    if (request->json)
        report_heap_json(&report, stdout);
    else
        report_heap_text(&report, &(struct view){stdout, cli_columns(stdout), cli_colour(stdout)});
}

static struct error *read_snapshot(char **path, struct profile *profile)
{
    static const struct filter everything;
    struct error *error =
        file_set_merge((struct file_set){path, 1, &everything, &cli_warnings}, profile);
    if (error || profile_is_heap(profile))
        return error;
    return error_new("%s is no snapshot of a heap; save one with `xhstack heap PID -o FILE.pb.gz`",
                     *path);
}

static int compare(const struct heap_request *request, const struct options *options)
{
    if (options->operand_count != 2 || request->process || request->core || request->output ||
        request->tid)
        options_fail(options, "--diff takes two saved snapshots, and no process, core file or -o");
    struct profile before, after;
    struct error *error = read_snapshot(&options->operands[0], &before);
    if (!error) {
        error = read_snapshot(&options->operands[1], &after);
        if (!error)
            print(request, (struct heap_report){.heap = &after, .before = &before});
        profile_deinit(&after);
    }
    profile_deinit(&before);
    return cli_result(error);
}

static pid_t find_only_process(const struct heap_request *request)
{
    pid_list pids = {0};
    struct error *error = request->process_key == OPTION_PROCESS
                              ? find_processes_by_name(request->process, &pids)
                              : find_processes_in_cgroup(request->process, &pids);
    if (!error && pids.count > 1)
        error =
            error_new("'%s' stands for %zu processes, and each has a heap of its own; give one's "
                      "id, as `xhstack dump` shows it beside the memory in use",
                      request->process, pids.count);
    pid_t pid = error ? 0 : pids.items[0];
    vector_deinit(&pids);
    if (error)
        exit(cli_result(error));
    return pid;
}

/* 0 for a core file. */
static pid_t choose_process(const struct heap_request *request, const struct options *options)
{
    if (options->operand_count + !!request->process + !!request->core != 1)
        options_fail(options, "give one process id, or --core FILE, or --diff BEFORE AFTER");
    if (request->executable && !request->core)
        options_fail(options, "--exe names the program of a core file, and needs --core");
    if (request->core)
        return 0;
    if (request->process && request->process_key != 'p')
        return find_only_process(request);
    const char *word = request->process ? request->process : options->operands[0];
    uint64_t pid;
    if (!str_to_u64(str_of(word), 10, &pid) || pid == 0 || pid > INT32_MAX)
        options_fail(options, "'%s' is not a process id; for a core file, use --core", word);
    return (pid_t)pid;
}

static int take(const struct heap_request *request, const struct options *options)
{
    pid_t pid = choose_process(request, options);
    const char *output = request->output;
    const struct format *format = output ? option_format(options, output, NULL) : NULL;
    struct heap_snapshot snapshot = {.tid = request->tid};
    profile_init(&snapshot.profile, PROFILE_TREE);
    struct error *error = php_options_check(&request->inspect.php);
    if (!error && output)
        error = output_file_check(output);
    if (!error)
        error = pid ? heap_from_process(pid, &request->inspect, &cli_warnings, &snapshot)
                    : heap_from_core(request->core, request->executable, &request->inspect,
                                     &cli_warnings, &snapshot);
    if (!error)
        print(request, (struct heap_report){.heap = &snapshot.profile,
                                            .pause_ns = snapshot.pause_ns,
                                            .is_best_effort = snapshot.is_best_effort});
    if (!error && output)
        error = format_write_file(
            format, &snapshot.profile,
            &(struct write_options){.title = STR("PHP's heap"), .warnings = &cli_warnings}, output);
    profile_deinit(&snapshot.profile);
    return error || !snapshot.is_incomplete ? cli_result(error) : EXIT_FAILED;
}

static int run_heap(int argc, char **argv)
{
    struct options options = {.command = &heap_command, .argc = argc, .argv = argv};
    struct heap_request request = {0};
    for (int key; (key = options_next(&options));)
        read_option(&options, key, &request);
    return request.compares ? compare(&request, &options) : take(&request, &options);
}

const struct command heap_command = {
    .name = "heap",
    .summary = "show who holds a PHP process's memory",
    .usage = "(PID | --core FILE) [-o FILE] [OPTIONS]\n"
             "--diff BEFORE AFTER [OPTIONS]",
    .description =
        "Lists the variables and properties that keep the most of PHP's memory alive, and\n"
        "the objects by class. It needs no extension, and shows no values but keys and\n"
        "names. A blocked process is read without a stop. A running one is stopped while\n"
        "its heap is copied, and the output says for how long.",
    .options =
        (const struct cli_option[]){
            {'p', "pid", "PID", "the process"},
            {OPTION_PROCESS, "process", "NAME", "the only process of this name"},
            {OPTION_CGROUP, "cgroup", "PATH", "the only process in this cgroup"},
            {OPTION_TID, "thread", "TID", "in a thread-safe PHP, whose heap (the largest)"},
            {'o', "output", "FILE", "also save it: .pb.gz for --diff, or .html"},
            {OPTION_DIFF, "diff", NULL, "show what grew between two saved snapshots"},
            {OPTION_FORMAT, "format", "text|json", "how to print it (text)"},
            {OPTION_LIMIT, "limit", "N", "most rows in each list, or all"},
            {OPTION_NO_STOP, "no-stop", NULL, "never stop it; gives a marked best effort"},
            {OPTION_STOP, "stop", NULL, "stop it even where it may notice"},
            {OPTION_CORE, "core", "FILE", "read a core file instead of a live process"},
            {OPTION_EXE, "exe", "FILE", "the core's program, if it has moved"},
            {OPTION_PHP_LAYOUT, "php-layout", "FILE",
             "struct layouts for a PHP that isn't built in"},
            {0},
        },
    .examples = "xhstack heap 812\n"
                "# What does this worker leak? Save a snapshot, and later another.\n"
                "xhstack heap 812 -o before.pb.gz\n"
                "xhstack heap --diff before.pb.gz after.pb.gz",
    .run = run_heap,
};
