#include "record/recorder.h"

#include "base/clock.h"
#include "base/text.h"
#include "dump/dump.h"
#include "process/task.h"
#include "profile/stretch.h"
#include "record/births.h"
#include "record/cpu_account.h"
#include "record/sampler.h"
#include "record/schedule.h"

/* Perf events need a period even when the user asks for no waiting. */
#define FASTEST_CPU_PERIOD_NS (200 * NS_PER_US)

/* Less missed CPU time than this may be only the rounding of the kernel's count, or chance. */
#define LEAST_MISSED_NS (50 * NS_PER_MS)
enum { LEAST_MISSED_PERCENT = 5, FEWEST_MISSED_SAMPLES = 8 };

struct recorder {
    struct record_options options;
    struct group group;
    struct schedule schedule;
    struct sampler sampler;
    struct line_finder *lines; /* NULL if only names are wanted */
    struct profile detailed;   /* the last that `recorder_profile` made with them */
    struct cpu_account cpu_account;
    struct births births;
    struct task_stat first_process;
    int64_t start_ns; /* of the profile's first round; 0 before it */
    int64_t paused_ns, last_step_ns;
    int64_t waited_until_ns; /* when a wait for the next round was last cut short */
};

struct recorder *recorder_new(const struct record_options *options, struct warnings *warnings)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->options = *options;
    int64_t period_ns = options->rate > 0 ? (int64_t)((double)NS_PER_SECOND / options->rate) : 0;
    if (options->mode == RECORD_CPU && period_ns < FASTEST_CPU_PERIOD_NS)
        period_ns = FASTEST_CPU_PERIOD_NS;
    recorder->options.inspect.is_sampling = true;
    group_init(&recorder->group, &recorder->options.inspect, options->children, warnings);
    schedule_init(&recorder->schedule, period_ns);
    if (!options->inspect.names_only && options->inspect.frames != FRAMES_PHP)
        recorder->lines = line_finder_new(recorder->group.inspector.modules, warnings);
    profile_init(&recorder->detailed, PROFILE_TREE);
    sampler_init(&recorder->sampler, &recorder->options, period_ns, recorder->lines);
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    births_deinit(&recorder->births);
    cpu_account_deinit(&recorder->cpu_account);
    sampler_deinit(&recorder->sampler);
    profile_deinit(&recorder->detailed);
    line_finder_free(recorder->lines);
    group_deinit(&recorder->group);
    free(recorder);
}

void recorder_prepare(struct recorder *recorder)
{
    sampler_prepare(&recorder->sampler, &recorder->group);
}

struct error *recorder_add_process(struct recorder *recorder, pid_t pid)
{
    struct group *group = &recorder->group;
    bool is_first = group->processes.count == 0;
    struct error *error = group_add(group, pid);
    if (error || !is_first)
        return error;
    pid = group->processes.items[0]->pid;
    task_read_stat(pid, pid, &recorder->first_process);
    /* The time without any process to sample doesn't count as missed rounds. */
    schedule_init(&recorder->schedule, recorder->schedule.period_ns);
    return NULL;
}

size_t recorder_process_count(const struct recorder *recorder)
{
    return recorder->group.processes.count;
}

bool recorder_sees_php(const struct recorder *recorder)
{
    return group_has_php(&recorder->group);
}

static void account_for_cpu(struct recorder *recorder, bool is_final)
{
    /* Only PHP's time is meant to be in a profile of its frames alone. */
    if (recorder->options.mode == RECORD_CPU && recorder->options.inspect.frames != FRAMES_PHP)
        cpu_account_update(&recorder->cpu_account, &recorder->group, is_final);
}

static bool any_thread_is_alive(const struct group *group)
{
    vector_each (process, &group->processes)
        vector_each (thread, &(*process)->threads)
            if (!thread->gone && !thread->stackless)
                return true;
    return false;
}

static bool any_thread_has_ended(const struct group *group)
{
    vector_each (process, &group->processes)
        vector_each (thread, &(*process)->threads)
            if (thread->gone || thread->stackless)
                return true;
    return false;
}

/* Listing the threads takes three system calls for each process. */
static void update_group(struct recorder *recorder)
{
    struct group *group = &recorder->group;
    group->inspector.sources.refused_stops = 0;
    if (sampler_next_round_is_thorough(&recorder->sampler) || any_thread_has_ended(group) ||
        births_are_recent(&recorder->births))
        group_update(group);
}

bool recorder_step(struct recorder *recorder, int64_t deadline_ns)
{
    struct group *group = &recorder->group;
    struct sampler *sampler = &recorder->sampler;
    if (group->processes.count == 0)
        return false;
    if (!schedule_wait(&recorder->schedule, deadline_ns)) {
        recorder->waited_until_ns = monotonic_ns();
        return false;
    }
    if (!recorder->start_ns) {
        schedule_ask_for_prompt_wakeups();
        recorder->start_ns = sampler->collector.start_ns = monotonic_ns();
        sampler->collector.profile.start_ns = clock_ns(CLOCK_REALTIME);
    }
    uint64_t earlier_stops = group->inspector.sources.stop_count,
             earlier_unreadable = group->unreadable_children;
    update_group(recorder);
    sampler_take_round(sampler, group);
    account_for_cpu(recorder, false);

    recorder->last_step_ns = monotonic_ns();
    uint64_t missed = schedule_advance(&recorder->schedule, recorder->last_step_ns);
    if (!any_thread_is_alive(group))
        return false;
    sampler->counts.rounds++;
    /* Perf events go on sampling while we are late, so only polling can miss a round. */
    if (sampler->polled)
        sampler->counts.missed_rounds += missed;
    sampler->counts.stops += group->inspector.sources.stop_count - earlier_stops;
    sampler->counts.unreadable_children += group->unreadable_children - earlier_unreadable;
    return true;
}

void recorder_finish(struct recorder *recorder)
{
    if (recorder->start_ns)
        sampler_finish(&recorder->sampler, &recorder->group);
}

void recorder_resume(struct recorder *recorder)
{
    int64_t now_ns = monotonic_ns();
    /* Waiting for a round is no part of a pause. */
    if (recorder->waited_until_ns > recorder->last_step_ns)
        recorder->last_step_ns = recorder->waited_until_ns;
    if (recorder->start_ns)
        recorder->paused_ns += now_ns - recorder->last_step_ns;
    recorder->last_step_ns = now_ns;
    /* A round that isn't due yet keeps its time, or frequent pauses would raise the rate. */
    if (now_ns >= recorder->schedule.due_ns)
        schedule_restart(&recorder->schedule, now_ns);
}

const struct record_counts *recorder_counts(const struct recorder *recorder)
{
    return &recorder->sampler.counts;
}

static struct profile *timed_profile(struct recorder *recorder)
{
    struct profile *profile = &recorder->sampler.collector.profile;
    uint64_t rounds = recorder->sampler.counts.rounds;
    if (recorder->start_ns)
        profile->duration_ns = recorder->last_step_ns - recorder->start_ns - recorder->paused_ns;
    profile->period_ns = recorder->schedule.period_ns;
    if (!profile->period_ns && rounds)
        profile->period_ns = profile->duration_ns / (int64_t)rounds;
    return profile;
}

bool recorder_has_all_lines(struct recorder *recorder)
{
    return !recorder->lines || line_finder_is_done(recorder->lines);
}

const struct profile *recorder_profile(struct recorder *recorder)
{
    if (!recorder->lines)
        return timed_profile(recorder);
    profile_deinit(&recorder->detailed);
    line_finder_apply(recorder->lines, timed_profile(recorder), &recorder->detailed);
    return &recorder->detailed;
}

static void note_share(struct profile *profile, uint64_t part, uint64_t whole, const char *what)
{
    if (part == 0)
        return;
    char *note =
        xasprintf("%s of %s %s", grouped((int64_t)part).text, grouped((int64_t)whole).text, what);
    profile_add_note(profile, str_of(note));
    free(note);
}

static void note_missed_cpu_time(const struct recorder *recorder, struct profile *profile)
{
    int64_t period_ns = recorder->schedule.period_ns, used_ns = recorder->cpu_account.used_ns;
    int64_t missed_ns = used_ns - (int64_t)recorder->sampler.counts.stacks * period_ns;
    if (missed_ns < FEWEST_MISSED_SAMPLES * period_ns || missed_ns < LEAST_MISSED_NS ||
        missed_ns * 100 < used_ns * LEAST_MISSED_PERCENT)
        return;
    char *note = xasprintf(
        "the samples missed %.0f%% of the CPU time that the kernel counted (%.2f s of %.2f s)",
        100.0 * (double)missed_ns / (double)used_ns, (double)missed_ns / NS_PER_SECOND,
        (double)used_ns / NS_PER_SECOND);
    profile_add_note(profile, str_of(note));
    free(note);
}

void recorder_describe(const struct recorder *recorder, struct profile *profile)
{
    const struct record_counts *counts = &recorder->sampler.counts;
    bool cpu = recorder->options.mode == RECORD_CPU;
    char rounds[24];
    snprintf(rounds, sizeof rounds, "%llu", (unsigned long long)counts->rounds);
    /* Only the program's name is kept: its arguments may hold passwords, and profiles get shared.
     */
    profile_set_fact(profile, STR("program"), str_of(recorder->first_process.name));
    profile_set_fact(profile, STR("mode"), cpu ? STR("cpu") : STR("wall"));
    profile_set_fact(profile, STR("rounds"), str_of(rounds));

    if (profile->log.grain_ns || profile->log.is_full)
        profile_note_time_limits(profile);
    vector_each (caveat, &recorder->sampler.caveats.strings)
        profile_add_note(profile, *caveat);
    note_share(profile, counts->missed_rounds, counts->rounds + counts->missed_rounds,
               "rounds were missed, as xhstack could not keep up");
    note_share(profile, counts->lost_samples, counts->stacks + counts->lost_samples,
               "samples from perf events were lost");
    note_missed_cpu_time(recorder, profile);
    note_share(profile, counts->cut_stacks, counts->stacks,
               "stacks could not be followed to their root; they start with [truncated]");
    note_share(profile, counts->php_failures, counts->stacks,
               "stacks failed, as PHP's frames could not be read; they start with [truncated]");
    note_share(profile, counts->idle_stacks, counts->stacks + counts->idle_stacks,
               "stacks were idle, and are left out");
    uint64_t unreadable = recorder->group.unreadable_children;
    note_share(profile, unreadable, unreadable + recorder->group.adopted_children,
               "child processes could not be read, and are left out");
}

void recorder_take(struct recorder *recorder, struct profile *profile)
{
    timed_profile(recorder);
    if (recorder->start_ns)
        account_for_cpu(recorder, true);
    recorder_describe(recorder, &recorder->sampler.collector.profile);
    sampler_take(&recorder->sampler, profile);
    if (recorder->lines) {
        struct profile by_symbol = *profile;
        line_finder_apply(recorder->lines, &by_symbol, profile);
        profile_deinit(&by_symbol);
        line_finder_trim(recorder->lines);
    }
    recorder->start_ns = recorder->paused_ns = recorder->cpu_account.used_ns = 0;
}

void recorder_dump(struct recorder *recorder, struct dump *dump)
{
    group_update(&recorder->group);
    dump_group(&recorder->group, dump);
}

const struct profile *recorder_profile_by_symbol(struct recorder *recorder)
{
    return timed_profile(recorder);
}

void recorder_dump_by_symbol(struct recorder *recorder, struct dump *dump)
{
    bool *names_only = &recorder->group.inspector.options.names_only, before = *names_only;
    *names_only = true;
    recorder_dump(recorder, dump);
    *names_only = before;
}

void recorder_add_lines(struct recorder *recorder, struct profile *part)
{
    if (!recorder->lines)
        return;
    struct profile by_symbol = *part;
    line_finder_apply(recorder->lines, &by_symbol, part);
    profile_deinit(&by_symbol);
}

int64_t recorder_log_time(const struct recorder *recorder)
{
    return recorder->start_ns ? monotonic_ns() - recorder->start_ns : 0;
}

void recorder_forget(struct recorder *recorder, int64_t until_ns)
{
    sampler_forget(&recorder->sampler, until_ns);
    if (recorder->lines)
        line_finder_keep_only(recorder->lines, &recorder->sampler.collector.profile);
}
