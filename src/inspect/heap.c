#include "inspect/heap.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "capture/core.h"
#include "capture/ptrace/restart.h"
#include "capture/ptrace/safety.h"
#include "inspect/process.h"

#define STOP_PATIENCE_NS (2 * NS_PER_SECOND)
#define NO_PHP "found no PHP there that can be read, and only PHP's heap can be explained"
#define OTHER_WAYS "use --no-stop for a best effort"

enum { MOST_COPIES = 3, POLL_US = 200 };

struct heap_taker {
    struct php_heap *heap;
    bool is_copied;
    int64_t stopped_ns;
};

static void copy_heap(const struct capture *capture, const struct registers *registers)
{
    (void)registers;
    struct heap_taker *taker = capture->context;
    taker->stopped_ns = monotonic_ns();
    taker->is_copied = php_heap_copy(taker->heap);
}

/* Whether a stop now would go unnoticed. If the thread is blocked, it sets `*is_blocked`. */
static bool is_safe_to_stop(struct capture *capture, bool *is_blocked)
{
    struct blocked_call call;
    enum thread_motion motion = probe_call(capture->probe, &call);
    capture->left_its_calls_ns = 0;
    *is_blocked = motion == THREAD_BLOCKED;
    if (motion == THREAD_RUNNING)
        return await_safe_moment(capture);
    return !*is_blocked || !stop_would_fail_call(capture->snapshot->arch, &call);
}

/* A worker that is running now may soon wait for long enough. */
static bool await_blocked_copy(struct capture *capture)
{
    for (int64_t deadline_ns = monotonic_ns() + STOP_PATIENCE_NS; monotonic_ns() < deadline_ns;) {
        enum capture_result result = capture_blocked(capture);
        if (result != CAPTURE_RUNNING && result != CAPTURE_BLOCKED)
            return result == CAPTURED;
        usleep(POLL_US);
    }
    return false;
}

static struct error *report_exit(const struct probe *probe)
{
    return probe->tid == probe->pid ? error_coded(ESRCH, "it has exited")
                                    : error_new("its thread %d has ended", probe->tid);
}

static struct error *copy_in_stop(struct inspector *inspector, struct capture *capture,
                                  struct heap_snapshot *snapshot)
{
    const struct heap_taker *taker = capture->context;
    bool takes_risks = stops_are_requested(inspector->options.stops);
    if (!takes_risks && stop_risks_seccomp(capture->probe))
        return await_blocked_copy(capture)
                   ? NULL
                   : error_new("it is running under a seccomp filter, which may kill it after a "
                               "stop; take the risk with --stop, or " OTHER_WAYS);
    for (int64_t deadline_ns = monotonic_ns() + STOP_PATIENCE_NS; monotonic_ns() < deadline_ns;) {
        bool is_blocked;
        if (!is_safe_to_stop(capture, &is_blocked) && !(takes_risks && is_blocked)) {
            if (is_blocked && capture_blocked(capture) == CAPTURED)
                return NULL;
            usleep(POLL_US);
            continue;
        }
        capture_together(&inspector->sources, capture, 1);
        if (capture->result == CAPTURE_FAILED)
            return error_new("%s; " OTHER_WAYS, capture->obstacle);
        if (capture->result == CAPTURED)
            snapshot->pause_ns += monotonic_ns() - taker->stopped_ns;
        if (capture->result != CAPTURE_RUNNING)
            return capture->result == CAPTURED ? NULL : report_exit(capture->probe);
    }
    return error_new("it keeps waking from a call that a stop would make fail; take the risk with "
                     "--stop, or " OTHER_WAYS);
}

static struct error *copy_live(struct process *process, struct thread *thread,
                               struct php_heap *heap, struct heap_snapshot *snapshot)
{
    static const struct capture_companion companion = {.read_still = copy_heap};
    struct inspector *inspector = process->inspector;
    struct heap_taker taker = {.heap = heap};
    for (int copies = 0; copies < MOST_COPIES && !taker.is_copied; copies++) {
        struct error *error = php_heap_prepare(heap);
        if (error)
            return error;
        struct capture capture = {.probe = &thread->probe,
                                  .history = &thread->history,
                                  .plan = &thread->plan,
                                  .maps = &process->maps,
                                  .snapshot = &inspector->snapshot,
                                  .companion = &companion,
                                  .context = &taker};
        bool stayed_blocked = capture_blocked(&capture) == CAPTURED;
        snapshot->is_best_effort = !stayed_blocked && inspector->options.stops == STOP_NEVER;
        if (snapshot->is_best_effort)
            copy_heap(&capture, NULL);
        else if (!stayed_blocked && (error = copy_in_stop(inspector, &capture, snapshot)))
            return error;
    }
    return taker.is_copied ? NULL
                           : error_new("its heap grew too fast, or its requests ended too soon, to "
                                       "be copied; try again");
}

static void note_method(struct heap_snapshot *snapshot)
{
    if (snapshot->is_best_effort)
        profile_add_note(&snapshot->profile,
                         STR("best effort: the process ran while its heap was copied, so holders "
                             "may be missing or wrong"));
    if (!snapshot->pause_ns)
        return;
    char *note = xasprintf("the process was stopped for %.1f ms, while its heap was copied",
                           (double)snapshot->pause_ns / NS_PER_MS);
    profile_add_note(&snapshot->profile, str_of(note));
    free(note);
}

/* Each thread of a thread-safe PHP has a heap of its own, so the result says whose it is. */
static struct error *choose_thread(struct php_process *php, struct heap_snapshot *snapshot)
{
    pid_t wanted = snapshot->tid, fullest = php ? php_heap_fullest_thread(php) : 0;
    if (!fullest)
        return error_new(NO_PHP);
    if (wanted && !php_knows_thread(php, wanted))
        return error_new("it has no thread %d that runs PHP; `xhstack dump --frames php` shows "
                         "those that do",
                         wanted);
    snapshot->tid = wanted ? wanted : fullest;
    if (!php_is_thread_safe(php))
        return NULL;
    char *note = xasprintf("this is the heap of thread %d%s", snapshot->tid,
                           wanted ? "" : ", which uses the most; choose another with --thread");
    profile_add_note(&snapshot->profile, str_of(note));
    free(note);
    return NULL;
}

static struct error *take_live(struct process *process, pid_t id, struct heap_snapshot *snapshot)
{
    process_update_threads(process);
    if (process->php_is_starting)
        return error_new("PHP is starting or ending");
    vector_each (thread, &process->threads)
        if (thread_runs_php(process, thread) && !snapshot->tid && thread->probe.tid == id &&
            id != process->pid)
            snapshot->tid = id;
    struct error *error = choose_thread(process->php, snapshot);
    if (error)
        return error;
    struct php_heap *heap = NULL;
    error = php_heap_open(process->php, snapshot->tid, &heap);
    vector_each (thread, &process->threads)
        if (!error && thread->probe.tid == snapshot->tid)
            error = copy_live(process, thread, heap, snapshot);
    if (!error) {
        snapshot->profile.start_ns = clock_ns(CLOCK_REALTIME);
        note_method(snapshot);
        snapshot->is_best_effort |= !php_heap_explain(heap, &snapshot->profile);
    }
    php_heap_close(heap);
    return error;
}

struct error *heap_from_process(pid_t pid, const struct inspect_options *options,
                                struct warnings *warnings, struct heap_snapshot *snapshot)
{
    struct inspector inspector;
    struct process *process;
    inspector_init(&inspector, options, warnings);
    struct error *error = process_open(&inspector, pid, false, &process);
    if (!error) {
        error = error_context(take_live(process, pid, snapshot),
                              "cannot read the heap of process %d", pid);
        process_close(process);
    }
    inspector_deinit(&inspector);
    return error;
}

static struct error *take_from_core(struct core *core, const struct php_options *options,
                                    struct heap_snapshot *snapshot)
{
    struct php_process *php;
    struct php_heap *heap = NULL;
    struct error *error = php_open(core->space, core->memory, core->pid, options, &php);
    if (error || !php)
        return error ? error : error_new(NO_PHP);
    vector_each (thread, &core->threads)
        php_runs_on(php, thread->tid, thread->registers.thread_pointer);
    error = choose_thread(php, snapshot);
    if (!error)
        error = php_heap_open(php, snapshot->tid, &heap);
    if (!error)
        error = php_heap_prepare(heap);
    if (!error && !php_heap_copy(heap))
        error = error_new("it is damaged, or was left out of the file");
    if (!error)
        snapshot->is_best_effort = !php_heap_explain(heap, &snapshot->profile);
    php_heap_close(heap);
    php_close(php);
    return error;
}

struct error *heap_from_core(const char *path, const char *executable,
                             const struct inspect_options *options, struct warnings *warnings,
                             struct heap_snapshot *snapshot)
{
    struct module_cache *modules = module_cache_new(warnings);
    struct core *core;
    struct error *error = core_open(path, executable, modules, warnings, &core);
    if (!error) {
        error = error_context(take_from_core(core, &options->php, snapshot),
                              "cannot read the heap in %s", path);
        snapshot->is_incomplete = core->incomplete;
        core_close(core);
    }
    module_cache_free(modules);
    return error;
}
