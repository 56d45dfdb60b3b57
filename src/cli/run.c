/* xhstack run: traces a PHP script from start to end. The extension saves the run, as it does for a
 * web request, into a folder of ours. */
#include <errno.h>
#include <ftw.h>
#include <glob.h>

#include "base/file.h"
#include "cli/child.h"
#include "cli/files.h"
#include "cli/run_php.h"
#include "formats/file_set.h"
#include "report/report.h"

enum {
    OPTION_CPU = LONG_ONLY,
    OPTION_MEMORY,
    OPTION_NO_BUILTINS,
    OPTION_PATHS,
    OPTION_QUERIES,
    OPTION_EXTENSION,
};

/* The extension's XHPROF_FLAGS_*. */
enum { FLAG_NO_BUILTINS = 1, FLAG_CPU = 2, FLAG_MEMORY = 4 };

struct request {
    unsigned flags;
    bool paths, queries;
    const char *extension, *output;
    const struct format *format;
    char **argv;
};

static void read_option(struct request *request, const struct options *options)
{
    switch (options->current->key) {
    case OPTION_CPU:
        request->flags |= FLAG_CPU;
        break;
    case OPTION_MEMORY:
        request->flags |= FLAG_MEMORY;
        break;
    case OPTION_NO_BUILTINS:
        request->flags |= FLAG_NO_BUILTINS;
        break;
    case OPTION_PATHS:
        request->paths = true;
        break;
    case OPTION_QUERIES:
        request->queries = true;
        break;
    case OPTION_EXTENSION:
        request->extension = options->value;
        break;
    default:
        request->output = options->value;
    }
}

static void read_request(struct request *request, struct options *options)
{
    while (options_next(options))
        read_option(request, options);
    request->argv = options->operands;
    if (options->operand_count == 0)
        options_fail(options, "no command given; end the line with -- php SCRIPT");
    if (!php_is_interpreter(request->argv[0]))
        options_fail(options, "the command must start with PHP itself, as in -- php %s",
                     request->argv[0]);
    if (request->output)
        request->format = option_format(options, request->output, NULL);
}

static void set_options(struct php_command *php, const struct request *request, const char *folder)
{
    php_command_set(php, "xhprof.auto_share", "1");
    php_command_set(php, "xhprof.auto_mode", "trace");
    php_command_set(php, "xhprof.auto_flags", (char[]){(char)('0' + request->flags), '\0'});
    php_command_set(php, "xhprof.auto_call_paths", request->paths ? "1" : "0");
    php_command_set(php, "xhprof.auto_min_ms", "0");
    php_command_set(php, "xhprof.auto_namespace", "run");
    php_command_set(php, "xhprof.output_dir", folder);
    php_command_set(php, "xhprof.output_limit", "0");
    if (request->queries)
        php_command_set(php, "xhprof.collect_additional_info", "1");
}

/* A forked child's run repeats what came before the fork, so only the first process's run is
 * wanted. A run's id ends in its process id. If none matches, the command was a wrapper around PHP,
 * and any run is taken. */
static struct error *find_runs(const char *folder, pid_t pid, glob_t *runs)
{
    char *own = xasprintf("%s/*%08x.run.{xhprof,pb.gz}", folder, (unsigned)pid);
    char *any = xasprintf("%s/*.run.{xhprof,pb.gz}", folder);
    bool found = glob(own, GLOB_BRACE, NULL, runs) == 0 || glob(any, GLOB_BRACE, NULL, runs) == 0;
    free(own);
    free(any);
    return found ? NULL
                 : error_new("no profile: PHP ran no script, or a signal or an exec cut it short; "
                             "for those two, use `xhstack record -- php SCRIPT`");
}

static struct error *deliver(const struct request *request, const struct profile *profile,
                             const char *script)
{
    if (!request->output) {
        struct view view = {stdout, cli_columns(stdout), cli_colour(stdout)};
        return report_text(profile, &(struct report_options){0}, &view);
    }
    struct write_options options = {.title = str_basename(str_of(script)),
                                    .warnings = &cli_warnings};
    return format_write_file(request->format, profile, &options, request->output);
}

static struct error *collect(const struct request *request, const char *folder, pid_t pid,
                             const char *script)
{
    glob_t runs;
    struct error *error = find_runs(folder, pid, &runs);
    if (error)
        return error;
    struct profile profile;
    struct filter everything = {0};
    struct file_set files = {runs.gl_pathv, (int)runs.gl_pathc, &everything, &cli_warnings};
    error = file_set_merge(files, &profile);
    if (!error)
        error = deliver(request, &profile, script);
    profile_deinit(&profile);
    globfree(&runs);
    return error;
}

static int trace(const struct request *request, struct php_command *php, const char *folder)
{
    struct error *error = php_command_load_extension(php, request->extension, folder);
    if (error && !error->code)
        return cli_result(error);
    /* If PHP can't be started at all, child_start says so, with a shell's exit status. */
    error_free(error);

    set_options(php, request, folder);
    char **argv = php_command_argv(php);
    pid_t pid;
    int status = child_start(argv, &pid);
    free(argv);
    if (status != EXIT_DONE)
        return status;
    status = child_wait(pid);
    int own_status = cli_result(collect(request, folder, pid, *php->rest ? *php->rest : "php"));
    return status ? status : own_status;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int run_script(int argc, char **argv)
{
    struct options options = {.command = &run_command, .argc = argc, .argv = argv};
    struct request request = {0};
    read_request(&request, &options);
    struct error *error = request.output ? output_file_check(request.output) : NULL;
    if (error)
        return cli_result(error);

    const char *parent = getenv("TMPDIR");
    char *folder = xasprintf("%s/xhstack-run.XXXXXX", parent && *parent ? parent : "/tmp");
    int status;
    if (mkdtemp(folder)) {
        struct php_command php;
        php_command_init(&php, request.argv);
        status = trace(&request, &php, folder);
        php_command_deinit(&php);
        nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    } else {
        status = cli_result(error_errno(errno, "cannot make the folder %s (see $TMPDIR)", folder));
    }
    free(folder);
    return status;
}

const struct command run_command = {
    .name = "run",
    .summary = "count and time every call of a PHP script",
    .usage = "[--cpu] [--memory] [--paths] [-o FILE] -- php SCRIPT...",
    .description =
        "Runs a PHP script under the xhprof extension, with no edit to code or ini files,\n"
        "and prints the functions that cost most, also if the script exits or dies.\n"
        "The exit status is the script's.",
    .options =
        (const struct cli_option[]){
            {OPTION_CPU, "cpu", NULL, "measure CPU time too"},
            {OPTION_MEMORY, "memory", NULL, "measure changes in memory use too"},
            {OPTION_PATHS, "paths", NULL, "keep whole call paths, for an exact flame graph"},
            {OPTION_QUERIES, "queries", NULL, "show SQL queries and URLs, without their values"},
            {OPTION_NO_BUILTINS, "no-builtins", NULL, "leave PHP's own functions out"},
            {OPTION_EXTENSION, "extension", "FILE", "the xhprof.so that was built for this PHP"},
            {'o', "output", "FILE", "write a file instead: report.html, run.xhprof"},
            {0},
        },
    .examples = "xhstack run -- php import.php data.csv\n"
                "xhstack run --cpu --memory --paths -o report.html -- php vendor/bin/phpunit",
    .runs_a_program = true,
    .run = run_script,
};
