#include "record/sampler.h"

#include <errno.h>

#include "base/clock.h"
#include "inspect/take_stack.h"
#include "profile/stretch.h"
#include "record/sampled_thread.h"

enum {
    PREFETCH_DISTANCE = 8, /* threads; among thousands, a round is mostly cache misses */
    SOME_THREADS = 32,     /* each gets a perf buffer at once; beyond that, only those that run */
    MANY_THREADS = 64,     /* with fewer, asking /proc about each costs little */
    SLEEP_WATCHES_A_ROUND = 256,
    THOROUGH_EVERY = 10, /* rounds */
};

void sampler_init(struct sampler *sampler, const struct record_options *options, int64_t period_ns,
                  struct line_finder *lines)
{
    *sampler = (struct sampler){.options = options, .period_ns = period_ns};
    collector_init(&sampler->collector, options->per_thread, lines);
}

static void forget_thread(struct sampler *sampler, struct sampled_thread *sampled)
{
    sleep_watch_deinit(&sampler->sleep_watches, &sampled->sleep);
    cpu_samples_release(sampled->buffer);
}

void sampler_deinit(struct sampler *sampler)
{
    vector_each (sampled, &sampler->threads)
        forget_thread(sampler, sampled);
    vector_deinit(&sampler->threads);
    id_map_deinit(&sampler->thread_ids);
    id_map_deinit(&sampler->polled_tids);
    id_map_deinit(&sampler->deep_tids);
    cpu_samples_free(sampler->cpu);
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

/* A sleeping thread goes on in its last run, or its one wait would look like two. */
static void carry_over(struct sampled_thread *sampled, const struct time_log *old,
                       const struct profile *rest)
{
    const struct time_thread *thread = &old->threads.items[sampled->last.run.thread];
    uint32_t id = time_log_find_thread(&rest->log, thread->pid, thread->tid);
    if (id == NO_ID) {
        sampled->last.run.count = 0;
        sampled->sleep.is_asleep = false;
        return;
    }
    sampled->last.run = *time_log_last_run(&rest->log, id);
    sampled->last.run.count = 1;
    sampled->last.sample = rest->samples.items[sampled->last.run.sample];
}

void sampler_forget(struct sampler *sampler, int64_t until_ns)
{
    struct collector *collector = &sampler->collector;
    int64_t start_ns = collector->start_ns;
    struct profile all;
    collector_take(collector, &all);
    collector->start_ns = start_ns;
    profile_deinit(&collector->profile);
    /* It fails only if there is no log, and then nothing is worth keeping. */
    error_free(profile_cut(&all, (struct stretch){.since_ns = until_ns}, &collector->profile));
    vector_each (sampled, &sampler->threads) {
        sampled->streak = (struct busy_streak){0};
        if (sampled_thread_is_in_log(sampler, sampled))
            carry_over(sampled, &all.log, &collector->profile);
    }
    profile_deinit(&all);
}

/* Threads mostly come in the order of the last round. */
static struct sampled_thread *find_sampled(struct sampler *sampler, const struct thread *thread)
{
    uint64_t serial = thread->history.serial;
    size_t id = sampler->threads_in_round++;
    if (id + 2L * PREFETCH_DISTANCE < sampler->threads.count) {
        const struct sampled_thread *soon = &sampler->threads.items[id + PREFETCH_DISTANCE];
        __builtin_prefetch(soon->sleep.event.control);
        __builtin_prefetch(&soon[PREFETCH_DISTANCE]);
        __builtin_prefetch(&soon[PREFETCH_DISTANCE].sleep.event);
        __builtin_prefetch(&soon[PREFETCH_DISTANCE].last);
    }
    if (id >= sampler->threads.count || sampler->threads.items[id].serial != serial)
        id = id_map_intern(&sampler->thread_ids, serial, (uint32_t)sampler->threads.count);
    if (id == sampler->threads.count)
        vector_push(&sampler->threads, (struct sampled_thread){.serial = serial});
    sampler->threads.items[id].last_round = sampler->round;
    return &sampler->threads.items[id];
}

static void forget_ended_threads(struct sampler *sampler)
{
    if (sampler->threads.count == sampler->threads_in_round)
        return;
    size_t kept = 0;
    id_map_deinit(&sampler->thread_ids);
    vector_each (sampled, &sampler->threads) {
        if (sampled->last_round != sampler->round) {
            forget_thread(sampler, sampled);
            continue;
        }
        id_map_set(&sampler->thread_ids, sampled->serial, (uint32_t)kept);
        sampler->threads.items[kept++] = *sampled;
    }
    sampler->threads.count = kept;
}

static bool is_thorough(const struct sampler *sampler, uint64_t round)
{
    return !sampler->options->only_stalls_matter || round % THOROUGH_EVERY == 1;
}

bool sampler_next_round_is_thorough(const struct sampler *sampler)
{
    return is_thorough(sampler, sampler->round + 1);
}

static void sample_wall(struct sampler *sampler, struct process *process, struct thread *thread,
                        struct sampled_thread *sampled)
{
    sampler->polled = true;
    if (sampled->generation == sampler->generation &&
        sampled_thread_still_sleeps(sampler, thread, sampled))
        sampled_thread_repeat(sampler, sampled);
    else if (is_thorough(sampler, sampler->round) || thread->frozen ||
             !glance_spares_stack(&sampled->glance, process->php, thread->probe.tid,
                                  sampler->period_ns))
        sampled_thread_poll(sampler, process, thread, sampled);
}

/* Stacks that perf events take, in cpu mode. */

static void count_cpu_samples(struct sampler *sampler, struct inspector *inspector)
{
    struct cpu_sample sample;
    int64_t now_ns = monotonic_ns();
    id_map_deinit(&sampler->deep_tids);
    while (cpu_samples_next(sampler->cpu, now_ns, &sample, &sampler->counts.lost_samples)) {
        if (id_map_get(&sampler->polled_tids, (uint64_t)sample.tid) != NO_ID)
            continue;
        if (!cpu_samples_take_stack(sampler->cpu, &sampler->stack) &&
            capture_can_go_deep(&inspector->sources))
            id_map_set(&sampler->deep_tids, (uint64_t)sample.tid, 0);
        sampled_thread_count_perf_stack(sampler, &sample);
    }
}

static void add_caveat(struct sampler *sampler, const char *caveat)
{
    string_table_intern(&sampler->caveats, str_of(caveat));
}

static void start_cpu_samples(struct sampler *sampler, const struct process *process,
                              const struct thread *thread, struct sampled_thread *sampled)
{
    int code = cpu_samples_watch(sampler->cpu, process, thread, &sampled->buffer);
    /* A thread that is exiting has nothing to sample, by any means. */
    sampled->avoids_perf = code && code != ESRCH;
    sampled->sleep.is_asleep &= code != ESRCH;
    sampler->perf_forbidden = code && perf_error_is_lasting(code) && sampler->round == 1;
    if (sampled->avoids_perf)
        add_caveat(sampler, "without perf events, a thread that waits for a CPU counts as running");
    if (cpu_samples_miss_kernel(sampler->cpu))
        add_caveat(sampler, "time in system calls is left out: perf events show it only to root, "
                            "or with kernel.perf_event_paranoid at 1");
}

static void stop_cpu_samples(struct sampled_thread *sampled)
{
    cpu_samples_release(sampled->buffer);
    sampled->buffer = NULL;
}

/* By the time a perf sample is read, PHP's stack is that of another instant. */
static bool suits_perf(const struct sampler *sampler, struct process *process,
                       struct thread *thread, struct sampled_thread *sampled)
{
    sampled->avoids_perf |= id_map_get(&sampler->deep_tids, (uint64_t)thread->probe.tid) != NO_ID;
    return sampler->cpu && !sampler->perf_forbidden && !sampled->avoids_perf &&
           !thread_runs_php(process, thread);
}

static void sample_cpu(struct sampler *sampler, struct process *process, struct thread *thread,
                       struct sampled_thread *sampled)
{
    bool uses_perf = suits_perf(sampler, process, thread, sampled);
    if (!uses_perf) {
        stop_cpu_samples(sampled);
        id_map_set(&sampler->polled_tids, (uint64_t)thread->probe.tid, 0);
        sampler->polled = true;
    }
    bool has_run = sampled->sleep.is_asleep;
    if (sampled_thread_still_sleeps(sampler, thread, sampled))
        return;

    struct activity activity = {0};
    struct blocked_call call;
    enum thread_motion motion = THREAD_GONE;
    if (probe_activity(&thread->probe, &activity)) {
        /* Asking where a busy thread is blocked is slow, and perf events sample it anyway. */
        bool is_busy = sampled->buffer && activity.run_ns != sampled->run_ns;
        motion = is_busy ? THREAD_RUNNING : probe_call(&thread->probe, &call);
        sampled->run_ns = activity.run_ns;
    }
    thread->gone = motion == THREAD_GONE;
    thread->stackless = motion == THREAD_NO_USER_STACK;
    if (motion == THREAD_BLOCKED || motion == THREAD_HIDDEN)
        sleep_watch_start(&sampled->sleep, &activity);
    if (thread->gone || thread->stackless)
        return;

    if (sampled->buffer && cpu_samples_is_silent(sampler->cpu, sampled->buffer, activity.run_ns))
        stop_cpu_samples(sampled);
    if (uses_perf && !sampled->buffer &&
        (has_run || motion == THREAD_RUNNING || process->threads.count <= SOME_THREADS))
        start_cpu_samples(sampler, process, thread, sampled);
    if ((!uses_perf || sampled->avoids_perf) && (motion == THREAD_RUNNING || thread->frozen)) {
        sampler->polled = true;
        sampled_thread_poll(sampler, process, thread, sampled);
    }
}

static bool may_use_perf(const struct inspect_options *options)
{
    return options->frames != FRAMES_PHP && options->stops != STOP_ALL_AT_ONCE;
}

static void sample_process(struct sampler *sampler, struct process *process)
{
    bool is_cpu_mode = sampler->options->mode == RECORD_CPU;
    if (sampler->cpu)
        cpu_samples_follow(sampler->cpu, process);
    freeze(process);
    vector_each (thread, &process->threads) {
        if (vector_last(&process->threads) - thread >= PREFETCH_DISTANCE) {
            __builtin_prefetch(&thread[PREFETCH_DISTANCE].history);
            __builtin_prefetch(&thread[PREFETCH_DISTANCE].frozen);
        }
        (is_cpu_mode ? sample_cpu : sample_wall)(sampler, process, thread,
                                                 find_sampled(sampler, thread));
    }
    freeze_release(process);
    process_refresh_if_due(process, monotonic_ns());
}

static void open_cpu_samples(struct sampler *sampler, struct group *group)
{
    const struct record_options *options = sampler->options;
    if (!sampler->cpu && options->mode == RECORD_CPU && may_use_perf(&options->inspect))
        sampler->cpu = cpu_samples_new(&group->inspector, sampler->period_ns, options->children);
}

void sampler_prepare(struct sampler *sampler, struct group *group)
{
    open_cpu_samples(sampler, group);
    if (sampler->options->inspect.frames != FRAMES_PHP)
        capture_sources_prepare(&group->inspector.sources);
}

/* With no waiting between rounds, a sample stands for as long as the last round took. */
static void start_round_clock(struct sampler *sampler)
{
    int64_t now_ns = monotonic_ns(), taken_ns = now_ns - sampler->round_ns;
    sampler->collector.period_ns = sampler->period_ns     ? sampler->period_ns
                                   : taken_ns < NS_PER_MS ? taken_ns
                                                          : NS_PER_MS;
    sampler->round_ns = now_ns;
}

void sampler_take_round(struct sampler *sampler, struct group *group)
{
    open_cpu_samples(sampler, group);
    start_round_clock(sampler);
    sampler->round++;
    sampler->threads_in_round = 0;
    sampler->polled = false;
    bool watches_sleep =
        sampler->threads.count >= MANY_THREADS || sampler->options->only_stalls_matter;
    sampler->sleep_watches.may_open = watches_sleep ? SLEEP_WATCHES_A_ROUND : 0;

    if (sampler->cpu)
        count_cpu_samples(sampler, &group->inspector);
    id_map_deinit(&sampler->polled_tids);
    vector_each (process, &group->processes)
        sample_process(sampler, *process);
    forget_ended_threads(sampler);
    if (sampler->cpu)
        cpu_samples_maintain(sampler->cpu);
}

void sampler_finish(struct sampler *sampler, struct group *group)
{
    if (sampler->cpu)
        count_cpu_samples(sampler, &group->inspector);
}
