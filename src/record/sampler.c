#include "record/sampler.h"

#include <errno.h>

#include "base/clock.h"
#include "inspect/take_stack.h"
#include "process/task.h"
#include "record/idle.h"

enum {
    NAME_CHECK_EVERY = 256, /* stacks; sooner in a thread's youth, when it names itself */
    FEW_THREADS = 8,        /* each gets a roomy perf buffer */
    SOME_THREADS = 32,      /* each gets one at once; beyond that, only those that run */
    /* More than a perf buffer holds. It can fill as fast as we empty it, and a round must end. */
    MOST_PERF_SAMPLES = 32,
    MOST_SILENT_PERIODS = 16,
};

/* What is remembered of a thread: above all, what its last stack counted as. */
struct sampled_thread {
    uint64_t serial;
    uint64_t last_round; /* in which the thread was still there */

    uint64_t generation; /* of the profile that `sample` belongs to */
    bool settled;        /* the stack stands as long as `activity` does */
    struct activity activity;
    struct sample sample;
    bool idle, cut, php_failed;

    uint64_t stacks_seen;
    struct task_stat stat;
    uint64_t code_changes; /* the process's, when `stat` was read */
    bool perf_refused;
    uint64_t run_ns_at_sample; /* the thread's CPU time at its last perf sample */
};

void sampler_init(struct sampler *sampler, const struct record_options *options, int64_t period_ns)
{
    *sampler = (struct sampler){.options = options, .period_ns = period_ns};
    collector_init(&sampler->collector, options->per_thread);
}

void sampler_deinit(struct sampler *sampler)
{
    collector_deinit(&sampler->collector);
    thread_stack_deinit(&sampler->stack);
    string_table_deinit(&sampler->caveats);
    vector_deinit(&sampler->threads);
    id_map_deinit(&sampler->thread_ids);
}

void sampler_take(struct sampler *sampler, struct profile *profile)
{
    collector_take(&sampler->collector, profile);
    sampler->counts = (struct record_counts){0};
    sampler->generation++;
}

static struct sampled_thread *find_sampled(struct sampler *sampler, const struct thread *thread)
{
    uint32_t id =
        id_map_intern(&sampler->thread_ids, thread->serial, (uint32_t)sampler->threads.count);
    if (id == sampler->threads.count)
        vector_push(&sampler->threads, (struct sampled_thread){.serial = thread->serial});
    return &sampler->threads.items[id];
}

/* Only once they are the majority, so that a round costs no more than its live threads. */
static void forget_ended_threads(struct sampler *sampler)
{
    if (sampler->threads.count <= 2 * sampler->threads_in_round)
        return;
    size_t kept = 0;
    id_map_deinit(&sampler->thread_ids);
    sampler->thread_ids = (struct id_map){0};
    vector_each (sampled, &sampler->threads) {
        if (sampled->last_round != sampler->round)
            continue;
        id_map_set(&sampler->thread_ids, sampled->serial, (uint32_t)kept);
        sampler->threads.items[kept++] = *sampled;
    }
    sampler->threads.count = kept;
}

static void count(struct sampler *sampler, const struct sampled_thread *sampled)
{
    struct record_counts *counts = &sampler->counts;
    if (sampled->idle) {
        counts->idle_stacks++;
        return;
    }
    collector_count(&sampler->collector, sampled->sample);
    counts->stacks++;
    counts->cut_stacks += sampled->cut;
    counts->php_failures += sampled->php_failed;
}

static void update_name(const struct process *process, const struct probe *probe,
                        struct sampled_thread *sampled)
{
    /* An exec renames the thread, and begins another youth. */
    if (sampled->code_changes != process->code_changes)
        sampled->stacks_seen = 0;
    sampled->code_changes = process->code_changes;
    uint64_t seen = sampled->stacks_seen++;
    if ((seen & (seen - 1)) == 0 || seen % NAME_CHECK_EVERY == 0)
        task_read_stat(probe->pid, probe->tid, &sampled->stat);
}

static void count_stack(struct sampler *sampler, const struct process *process,
                        const struct thread *thread)
{
    struct thread_stack *stack = &sampler->stack;
    const struct probe *probe = &thread->probe;
    struct sampled_thread *sampled = find_sampled(sampler, thread);
    update_name(process, probe, sampled);
    thread_stack_name(stack, &sampler->options->inspect);
    sampled->generation = sampler->generation;
    sampled->settled = stack->settled && stack->activity.counts_arrivals;
    sampled->activity = stack->activity;
    sampled->php_failed = stack->php.state == PHP_UNREADABLE;
    sampled->cut = stack->cut_reason && !sampled->php_failed;
    sampled->idle = sampler->options->skip_idle && thread_stack_is_idle(stack);
    if (!sampled->idle)
        sampled->sample =
            collector_classify(&sampler->collector, stack, probe, str_of(sampled->stat.name));
    count(sampler, sampled);
}

static void poll_thread(struct sampler *sampler, struct process *process, struct thread *thread)
{
    struct sampled_thread *sampled = find_sampled(sampler, thread);
    sampler->polled = true;
    struct activity activity;
    if (sampled->settled && sampled->generation == sampler->generation && !thread->frozen &&
        probe_activity(&thread->probe, &activity) &&
        activity_equal(&activity, &sampled->activity)) {
        count(sampler, sampled);
        return;
    }
    sampled->settled = false;
    if (take_stack(process, thread, sampler->options->mode == RECORD_CPU, &sampler->stack))
        count_stack(sampler, process, thread);
}

static void note_perf_failure(struct sampler *sampler, int code)
{
    sampler->perf_forbidden = code != ENOMEM && code != EMFILE;
    char *caveat =
        xasprintf("perf events can't be used%s (%s), so running threads %s",
                  sampler->perf_forbidden ? "" : " for every thread", strerror(code),
                  may_stop(&sampler->options->inspect) ? "were sampled by brief ptrace stops"
                                                       : "have no native stack");
    string_table_intern(&sampler->caveats, str_of(caveat));
    free(caveat);
}

static void open_perf(struct sampler *sampler, struct process *process, struct thread *thread)
{
    struct sampled_thread *sampled = find_sampled(sampler, thread);
    int code = perf_open(thread->probe.tid, sampler->period_ns,
                         process->threads.count <= FEW_THREADS, &thread->perf);
    /* A thread that is exiting has nothing to sample, by any means. */
    sampled->perf_refused = code && code != ESRCH;
    if (sampled->perf_refused)
        note_perf_failure(sampler, code);
    if (!code && !perf_sees_kernel(thread->perf))
        string_table_intern(&sampler->caveats,
                            STR("time in system calls is left out: perf events show it only to "
                                "root, or with kernel.perf_event_paranoid at 1"));
}

static void count_perf_samples(struct sampler *sampler, struct process *process,
                               struct thread *thread, uint64_t run_ns)
{
    struct sampled_thread *sampled = find_sampled(sampler, thread);
    uint64_t *lost = &sampler->counts.lost_samples;
    for (int i = 0;
         i < MOST_PERF_SAMPLES && take_perf_sample(process, thread, &sampler->stack, lost); i++) {
        count_stack(sampler, process, thread);
        sampled->run_ns_at_sample = run_ns;
    }
    /* The event is dead if another thread called exec and took over this id, or if an exec gained
     * rights. All that shows is that the thread runs and no samples come. */
    if (run_ns - sampled->run_ns_at_sample > MOST_SILENT_PERIODS * (uint64_t)sampler->period_ns) {
        perf_close(thread->perf);
        thread->perf = NULL;
    }
}

/* Returns false for a thread that perf events can't sample. */
static bool drain_perf(struct sampler *sampler, struct process *process, struct thread *thread)
{
    struct sampled_thread *sampled = find_sampled(sampler, thread);
    if (!thread->perf && (sampler->perf_forbidden || sampled->perf_refused))
        return false;
    struct activity activity = {0};
    thread->gone = !probe_activity(&thread->probe, &activity);
    bool has_run = !activity_equal(&activity, &sampled->activity);
    bool known = sampled->activity.switches > 0;
    /* Of the threads that don't run, only an exited main thread matters: it may be the last. */
    if (!has_run && process->threads.count == 1) {
        struct blocked_call call;
        thread->stackless = probe_call(&thread->probe, &call) == THREAD_NO_USER_STACK;
    }

    if (thread->perf)
        count_perf_samples(sampler, process, thread, activity.run_ns);
    if (!thread->perf && !thread->gone &&
        (process->threads.count <= SOME_THREADS || (known && has_run))) {
        open_perf(sampler, process, thread);
        sampled->run_ns_at_sample = activity.run_ns;
    }
    sampled->activity = activity;
    return !sampled->perf_refused;
}

static bool suits_perf(const struct sampler *sampler, const struct process *process,
                       const struct thread *thread)
{
    const struct inspect_options *inspect = &sampler->options->inspect;
    /* By the time a perf sample is read, PHP's stack is that of another instant. */
    return sampler->options->mode == RECORD_CPU && inspect->frames != FRAMES_PHP &&
           inspect->stops != STOP_ALL_AT_ONCE && !thread_runs_php(process, thread);
}

static void sample_thread(struct sampler *sampler, struct process *process, struct thread *thread)
{
    find_sampled(sampler, thread)->last_round = sampler->round;
    if (suits_perf(sampler, process, thread) && drain_perf(sampler, process, thread))
        return;
    perf_close(thread->perf);
    thread->perf = NULL;
    poll_thread(sampler, process, thread);
}

void sampler_take_round(struct sampler *sampler, struct group *group)
{
    sampler->round++;
    sampler->threads_in_round = 0;
    sampler->polled = false;
    vector_each (each, &group->processes) {
        struct process *process = *each;
        freeze(process);
        vector_each (thread, &process->threads)
            sample_thread(sampler, process, thread);
        freeze_release(process);
        sampler->threads_in_round += process->threads.count;
        process_refresh_if_due(process, monotonic_ns());
    }
    forget_ended_threads(sampler);
}
