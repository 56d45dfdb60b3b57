/* xhstack dump: every thread's stack, once. */
#include "dump/dump.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/target.h"
#include "dump/write.h"

enum {
    OPTION_UNIQUE = FIRST_OWN_OPTION,
    OPTION_FORMAT,
    OPTION_CORE,
    OPTION_EXE,
    OPTION_ARGS,
    OPTION_LOCALS
};

enum dump_format { FORMAT_TEXT, FORMAT_GSTACK, FORMAT_JSON };

struct dump_request {
    struct target target;
    const char *core, *executable;
    enum dump_format format;
    bool unique;
};

static void read_operand(const struct options *options, struct dump_request *request,
                         const char *word)
{
    if (is_pid_list(word) || (access(word, F_OK) != 0 && !strchr(word, '/')))
        target_read_pids(&request->target, options, word);
    else if (request->core)
        options_fail(options, "give one core file at a time, and its program with --exe");
    else
        request->core = word;
}

static void read_request(struct options *options, struct dump_request *request)
{
    struct inspect_options *inspect = &request->target.record.inspect;
    for (int key; (key = options_next(options));) {
        if (key == OPTION_UNIQUE)
            request->unique = true;
        else if (key == OPTION_FORMAT)
            request->format = (enum dump_format)option_choice(options);
        else if (key == OPTION_CORE)
            request->core = options->value;
        else if (key == OPTION_EXE)
            request->executable = options->value;
        else if (key == OPTION_ARGS)
            inspect->php.arguments = true;
        else if (key == OPTION_LOCALS)
            inspect->php.locals = true;
        else
            target_read_option(&request->target, options);
    }
    for (int i = 0; i < options->operand_count; i++)
        read_operand(options, request, options->operands[i]);

    if (request->core && (request->target.pids.count || request->target.record.children))
        options_fail(options, "--core takes the place of process ids and --children");
    if (!request->core && request->executable)
        options_fail(options, "--exe names the program of a core file, and needs --core");
    if (!request->core && request->target.pids.count == 0)
        options_fail(options, NO_PROCESS_MESSAGE);
    if (php_wants_values(&inspect->php) && inspect->frames == FRAMES_NATIVE)
        options_fail(options,
                     "--args and --locals are for PHP's frames, which --frames native omits");
    if (php_wants_values(&inspect->php) && request->format == FORMAT_GSTACK)
        options_fail(options, "--args and --locals need the format text or json");
}

static int dump_processes(const struct target *target, struct dump *dump)
{
    const struct inspect_options *inspect = &target->record.inspect;
    target_raise_file_limit();
    struct group group;
    group_init(&group, inspect, target->record.children, &cli_warnings);
    int status = EXIT_DONE;
    vector_each (pid, &target->pids)
        status |= target_result(target, *pid, group_add(&group, *pid));
    group_update(&group);
    dump_group(&group, dump);
    if (group.unreadable_children) {
        cli_say("%s child process%s could not be read",
                grouped((int64_t)group.unreadable_children).text,
                group.unreadable_children == 1 ? "" : "es");
        status = EXIT_FAILED;
    }
    group_deinit(&group);
    return status;
}

static bool lacks_values(const struct thread_dump *thread)
{
    bool has_php = false;
    for (size_t i = 0; i < thread->frame_count; i++) {
        if (thread->frames[i].values)
            return false;
        has_php |= thread->frames[i].kind == FRAME_PHP;
    }
    return has_php;
}

static void warn_of_missing_values(const struct dump *dump)
{
    size_t count = 0;
    vector_each (process, &dump->processes)
        for (size_t i = 0; i < process->thread_count; i++)
            count += process->threads[i].state == 'R' && lacks_values(&process->threads[i]);
    if (count)
        warnings_add(&cli_warnings,
                     "the values of %zu running thread%s are left out: they can be read only "
                     "during a stop (--stop)",
                     count, plural(count));
}

static int take_dump(const struct dump_request *request, struct dump *dump)
{
    const struct inspect_options *inspect = &request->target.record.inspect;
    bool incomplete = false;
    int status = request->core ? cli_result(dump_core(request->core, request->executable, inspect,
                                                      &cli_warnings, dump, &incomplete))
                               : dump_processes(&request->target, dump);
    if (status == EXIT_DONE && dump->processes.count == 0) {
        cli_say(inspect->frames == FRAMES_PHP ? NO_PHP_MESSAGE
                                              : "the process exited before it could be read");
        return EXIT_FAILED;
    }
    if (php_wants_values(&inspect->php))
        warn_of_missing_values(dump);
    return incomplete ? EXIT_FAILED : status;
}

static void print_dump(const struct dump_request *request, const struct dump *dump)
{
    unique_stack_list stacks = {0};
    unique_stacks_make(dump, request->unique, &stacks);
    if (request->format == FORMAT_JSON)
        dump_write_json(stdout, dump, &stacks, request->unique);
    else if (request->format == FORMAT_GSTACK)
        dump_write_gstack(stdout, &stacks);
    else
        dump_write_text(stdout, dump, &stacks, request->unique, cli_colour(stdout));
    unique_stacks_deinit(&stacks);
}

static int run_dump(int argc, char **argv)
{
    struct options options = {.command = &dump_command, .argc = argc, .argv = argv};
    struct dump_request request = {0};
    target_init(&request.target);
    read_request(&options, &request);

    struct dump dump = {0};
    int status = take_dump(&request, &dump);
    if (dump.processes.count)
        print_dump(&request, &dump);
    dump_deinit(&dump);
    target_deinit(&request.target);
    return status;
}

const struct command dump_command = {
    .name = "dump",
    .summary = "print every thread's stack, and what it waits for",
    .usage = "(PID... | --process NAME | --cgroup PATH) [OPTIONS]\n"
             "[--core] FILE [--exe FILE] [OPTIONS]",
    .description =
        "Prints each thread's stack, with PHP's frames among the native ones, and says\n"
        "what blocked threads wait for. Where perf events and BPF are allowed, as for root,\n"
        "no thread is stopped. Otherwise some are, briefly, and a warning says so.\n"
        "\n"
        "A PHP thread also shows its memory, and the query or URL that it waits for, without\n"
        "the values in it. To read --args or --locals, a running PHP thread is stopped\n"
        "briefly, unless --no-stop is given. A #[SensitiveParameter] is never shown.",
    .options =
        (const struct cli_option[]){
            PROCESS_OPTIONS,
            {OPTION_UNIQUE, "unique", NULL, "fold threads with the same stack into one"},
            {OPTION_FORMAT, "format", "text|gstack|json", "how to print it (text)"},
            {OPTION_ARGS, "args", NULL, "show the arguments of PHP's frames"},
            {OPTION_LOCALS, "locals", NULL, "show the variables of PHP's frames"},
            INSPECT_OPTIONS,
            {OPTION_CORE, "core", "FILE", "read a core file instead of a live process"},
            {OPTION_EXE, "exe", "FILE", "the core's program, if it has moved"},
            {0},
        },
    .examples = "xhstack 812\n"
                "# Why is this PHP-FPM pool stuck?\n"
                "xhstack dump --process php-fpm --unique\n"
                "# Which job is this worker on?\n"
                "xhstack dump 812 --args\n"
                "xhstack dump --core core.812 --format json",
    .run = run_dump,
};
