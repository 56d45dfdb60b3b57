#include "run/run.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "formats/file_set.h"
#include "formats/io/directory.h"
#include "profile/copy.h"
#include "run/extension.h"
#include "run/scratch.h"
#include "run/supervise.h"

static void set_number(struct php_command *php, const char *name, unsigned number)
{
    char text[16];
    snprintf(text, sizeof text, "%u", number);
    php_command_set(php, name, text);
}

static const char *mode_of(const struct run_options *options)
{
    if (options->allocations)
        return "allocations";
    return options->interval_us ? "sample" : "trace";
}

static void apply_settings(const struct run *run, struct php_command *php)
{
    const struct run_options *options = run->options;
    php_command_set(php, "xhprof.auto_mode", mode_of(options));
    php_command_set(php, "xhprof.auto_namespace", "run");
    php_command_set(php, "xhprof.output_dir", run->runs_folder);
    set_number(php, "xhprof.output_limit", 0);
    set_number(php, "xhprof.output_rotate", 0);
    set_number(php, "xhprof.auto_share", 1);
    set_number(php, "xhprof.auto_min_ms", 0);
    set_number(php, "xhprof.auto_oom_only", 0);
    set_number(php, "xhprof.auto_flags", options->flags);
    set_number(php, "xhprof.auto_call_paths", options->paths);
    set_number(php, "xhprof.auto_sample_paths", 1);
    if (options->interval_us) {
        set_number(php, "xhprof.sampling_interval", options->interval_us);
        set_number(php, "xhprof.sampling_limit", INT32_MAX);
    } else if (!options->allocations) {
        set_number(php, "xhprof.tracing", 1);
    }
    set_number(php, "xhprof.auto_timeline_us", options->timeline_us);
    if (options->timeline_us)
        set_number(php, "xhprof.auto_timeline_limit", options->timeline_limit);
    if (options->queries)
        set_number(php, "xhprof.collect_additional_info", 1);
    if (options->gc_frame)
        set_number(php, "xhprof.gc_frame", 1);
}

static struct error *include_children(const struct run *run, struct php_command *php)
{
    struct php_command child;
    php_command_init_bare(&child, php);
    apply_settings(run, &child);
    struct error *error = extension_hand_down(php, &child, run->options->extension, run->scratch);
    php_command_deinit(&child);
    supervise_adopt_orphans();
    return error;
}

struct error *run_prepare(struct run *run, const struct run_options *options,
                          struct php_command *php)
{
    *run = (struct run){.options = options};
    struct error *error = scratch_make(options->warnings, &run->scratch);
    if (error)
        return error;
    run->runs_folder = xasprintf("%s/runs", run->scratch);
    if (mkdir(run->runs_folder, 0700) != 0)
        return error_errno(errno, "cannot make the folder %s", run->runs_folder);

    if (options->children)
        error = include_children(run, php);
    if (!error)
        error = extension_load(php, options->extension, run->scratch);
    if (error && !error->code)
        return error;
    error_free(error);
    apply_settings(run, php);
    /* Under the JIT, only the hooks that tracing uses give samples their names by argument. */
    if (options->allocations || (options->interval_us && !php->has_jit))
        php_command_suggest(php, "xhprof.tracing", "0");
    if (options->allocations && php->has_jit)
        warnings_add(options->warnings, "JIT code doesn't say which line allocates, only which "
                                        "function; php -d opcache.jit=disable gives the lines");
    return NULL;
}

void run_deinit(struct run *run)
{
    if (run->scratch && !run->keep)
        scratch_remove(run->scratch);
    free(run->scratch);
    free(run->runs_folder);
}

int run_wait(struct run *run, pid_t pid)
{
    run->pid = pid;
    run->wait_status = supervise_child(pid);
    if (run->options->children && !supervise_await_orphans())
        warnings_add(run->options->warnings,
                     "some processes that the script started are still running, and are left out");
    return run->wait_status;
}

/* A run's id ends in its process id. */
static bool is_run_of(const char *path, pid_t pid)
{
    char ending[16];
    snprintf(ending, sizeof ending, "%08x.", (unsigned)pid);
    return str_contains(str_basename((struct str){path, strlen(path)}), str_of(ending));
}

static bool has_run_of(const path_list *runs, pid_t pid)
{
    vector_each (path, runs)
        if (is_run_of(*path, pid))
            return true;
    return false;
}

/* Deletes the runs of other processes, so that a folder that is kept holds only what was wanted. */
static void drop_children(const struct run *run, path_list *runs)
{
    size_t kept = 0;
    vector_each (path, runs) {
        if (is_run_of(*path, run->pid)) {
            runs->items[kept++] = *path;
            continue;
        }
        unlink(*path);
        free(*path);
    }
    if (kept < runs->count && !run->options->children)
        warnings_add(run->options->warnings, "the script forked; --children adds what its %s did",
                     runs->count - kept == 1 ? "child" : "children");
    runs->count = kept;
}

static struct error *explain_no_run(const struct run *run)
{
    int code = scratch_probe(run->runs_folder);
    if (code)
        return error_errno(code, "no profile: PHP could not save it in %s (see $TMPDIR)",
                           run->scratch);
    if (WIFSIGNALED(run->wait_status))
        return error_new("no profile: PHP was ended by signal %d (%s) before it could save one; "
                         "`xhstack record -- php SCRIPT` keeps its samples even then",
                         WTERMSIG(run->wait_status), strsignal(WTERMSIG(run->wait_status)));
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        return error_new("no profile: it may be larger than `ulimit -f` lets a file be");
    return error_new("no profile: PHP ran no script, or an exec replaced it; for the latter, use "
                     "`xhstack record -- php SCRIPT`");
}

struct error *run_collect(struct run *run, struct profile *profile)
{
    path_list runs = {0};
    struct error *error = directory_list_profiles(run->runs_folder, &runs);
    /* With no run of the first process, the command was a wrapper around PHP, and all are taken. */
    if (!run->options->children && has_run_of(&runs, run->pid))
        drop_children(run, &runs);
    if (runs.count == 0) {
        error_free(error);
        error = explain_no_run(run);
    } else if (!error && WIFSIGNALED(run->wait_status) && !has_run_of(&runs, run->pid)) {
        warnings_add(run->options->warnings, "the first process was killed before it could save "
                                             "its run; this is the profile of its children");
    }
    if (error) {
        profile_init(profile, PROFILE_TREE);
    } else {
        struct filter everything = {0};
        struct file_set files = {.paths = &run->runs_folder,
                                 .count = 1,
                                 .filter = &everything,
                                 .warnings = run->options->warnings};
        error = file_set_merge(files, profile);
        if (!error && profile_row_count(profile) == 0 && !run->options->allocations)
            warnings_add(run->options->warnings,
                         "the script ended before the first sample; trace it instead");
    }
    path_list_deinit(&runs);
    return error;
}
