#include "record/sampler.h"

#include <errno.h>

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

/* What the thread's last stack counted as. */
struct memo {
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
}

void sampler_take(struct sampler *sampler, struct profile *profile)
{
    collector_take(&sampler->collector, profile);
    sampler->counts = (struct record_counts){0};
    sampler->generation++;
}

static void count(struct sampler *sampler, const struct memo *memo)
{
    struct record_counts *counts = &sampler->counts;
    if (memo->idle) {
        counts->idle_stacks++;
        return;
    }
    collector_count(&sampler->collector, memo->sample);
    counts->stacks++;
    counts->cut_stacks += memo->cut;
    counts->php_failures += memo->php_failed;
}

static void update_name(const struct process *process, const struct probe *probe, struct memo *memo)
{
    /* An exec renames the thread, and begins another youth. */
    if (memo->code_changes != process->code_changes)
        memo->stacks_seen = 0;
    memo->code_changes = process->code_changes;
    uint64_t seen = memo->stacks_seen++;
    if ((seen & (seen - 1)) == 0 || seen % NAME_CHECK_EVERY == 0)
        task_read_stat(probe->pid, probe->tid, &memo->stat);
}

static void count_stack(struct sampler *sampler, const struct process *process,
                        const struct thread *thread)
{
    struct thread_stack *stack = &sampler->stack;
    const struct probe *probe = &thread->probe;
    struct memo *memo = thread->memo;
    update_name(process, probe, memo);
    thread_stack_name(stack, &sampler->options->inspect);
    memo->generation = sampler->generation;
    memo->settled = stack->settled && stack->activity.counts_arrivals;
    memo->activity = stack->activity;
    memo->php_failed = stack->php_failed;
    memo->cut = stack->cut_reason && !stack->php_failed;
    memo->idle = sampler->options->skip_idle && thread_stack_is_idle(stack);
    if (!memo->idle)
        memo->sample =
            collector_classify(&sampler->collector, stack, probe, str_of(memo->stat.name));
    count(sampler, memo);
}

static void poll_thread(struct sampler *sampler, struct process *process, struct thread *thread)
{
    struct memo *memo = thread->memo;
    sampler->polled = true;
    struct activity activity;
    if (memo->settled && memo->generation == sampler->generation && !thread->frozen &&
        probe_activity(&thread->probe, &activity) && activity_equal(&activity, &memo->activity)) {
        count(sampler, memo);
        return;
    }
    memo->settled = false;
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
    struct memo *memo = thread->memo;
    int code = perf_open(thread->probe.tid, sampler->period_ns,
                         process->threads.count <= FEW_THREADS, &thread->perf);
    /* A thread that is exiting has nothing to sample, by any means. */
    memo->perf_refused = code && code != ESRCH;
    if (memo->perf_refused)
        note_perf_failure(sampler, code);
    if (!code && !perf_sees_kernel(thread->perf))
        string_table_intern(&sampler->caveats,
                            STR("time in system calls is left out: perf events show it only to "
                                "root, or with kernel.perf_event_paranoid at 1"));
}

static void count_perf_samples(struct sampler *sampler, struct process *process,
                               struct thread *thread, uint64_t run_ns)
{
    struct memo *memo = thread->memo;
    uint64_t *lost = &sampler->counts.lost_samples;
    for (int i = 0;
         i < MOST_PERF_SAMPLES && take_perf_sample(process, thread, &sampler->stack, lost); i++) {
        count_stack(sampler, process, thread);
        memo->run_ns_at_sample = run_ns;
    }
    /* The event is dead if another thread called exec and took over this id, or if an exec gained
     * rights. All that shows is that the thread runs and no samples come. */
    if (run_ns - memo->run_ns_at_sample > MOST_SILENT_PERIODS * (uint64_t)sampler->period_ns) {
        perf_close(thread->perf);
        thread->perf = NULL;
    }
}

/* Returns false for a thread that perf events can't sample. */
static bool drain_perf(struct sampler *sampler, struct process *process, struct thread *thread)
{
    struct memo *memo = thread->memo;
    if (!thread->perf && (sampler->perf_forbidden || memo->perf_refused))
        return false;
    struct activity activity = {0};
    thread->gone = !probe_activity(&thread->probe, &activity);
    bool has_run = !activity_equal(&activity, &memo->activity);
    bool known = memo->activity.switches > 0;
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
        memo->run_ns_at_sample = activity.run_ns;
    }
    memo->activity = activity;
    return !memo->perf_refused;
}

static bool suits_perf(const struct sampler *sampler, const struct process *process,
                       const struct thread *thread)
{
    const struct inspect_options *inspect = &sampler->options->inspect;
    /* By the time a perf sample is read, PHP's stack is that of another instant. */
    return sampler->options->mode == RECORD_CPU && inspect->frames != FRAMES_PHP &&
           inspect->stops != STOP_ALL_AT_ONCE && !thread_runs_php(process, thread);
}

void sampler_sample(struct sampler *sampler, struct process *process, struct thread *thread)
{
    if (!thread->memo)
        thread->memo = xcalloc(1, sizeof(struct memo));
    if (suits_perf(sampler, process, thread) && drain_perf(sampler, process, thread))
        return;
    perf_close(thread->perf);
    thread->perf = NULL;
    poll_thread(sampler, process, thread);
}
