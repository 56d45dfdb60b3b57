#include "record/recorder.h"

#include "base/clock.h"
#include "base/text.h"
#include "dump/dump.h"
#include "process/task.h"
#include "record/sampler.h"
#include "record/schedule.h"

/* Perf events need a period even when the user asks for no waiting. */
#define FASTEST_CPU_PERIOD_NS (200 * NS_PER_US)

struct recorder {
    struct record_options options;
    struct group group;
    struct schedule schedule;
    struct sampler sampler;
    struct task_stat first_process;
    int64_t start_ns; /* of the profile's first round; 0 before it */
    int64_t paused_ns, last_step_ns;
};

struct recorder *recorder_new(const struct record_options *options, struct warnings *warnings)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);
    recorder->options = *options;
    int64_t period_ns = options->rate > 0 ? (int64_t)((double)NS_PER_SECOND / options->rate) : 0;
    if (options->mode == RECORD_CPU && period_ns < FASTEST_CPU_PERIOD_NS)
        period_ns = FASTEST_CPU_PERIOD_NS;
    group_init(&recorder->group, &options->inspect, options->children, warnings);
    schedule_init(&recorder->schedule, period_ns);
    sampler_init(&recorder->sampler, &recorder->options, period_ns);
    return recorder;
}

void recorder_free(struct recorder *recorder)
{
    sampler_deinit(&recorder->sampler);
    group_deinit(&recorder->group);
    free(recorder);
}

struct error *recorder_add_process(struct recorder *recorder, pid_t pid)
{
    struct group *group = &recorder->group;
    bool is_first = group->processes.count == 0;
    struct error *error = group_add(group, pid, may_stop(&recorder->options.inspect));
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

static bool any_thread_is_alive(const struct group *group)
{
    vector_each (process, &group->processes)
        vector_each (thread, &(*process)->threads)
            if (!thread->gone && !thread->stackless)
                return true;
    return false;
}

bool recorder_step(struct recorder *recorder, int64_t deadline_ns)
{
    struct group *group = &recorder->group;
    struct sampler *sampler = &recorder->sampler;
    if (group->processes.count == 0 || !schedule_wait(&recorder->schedule, deadline_ns))
        return false;
    if (!recorder->start_ns) {
        recorder->start_ns = monotonic_ns();
        sampler->collector.profile.start_ns = clock_ns(CLOCK_REALTIME);
    }
    uint64_t earlier_stops = group->inspector.stops,
             earlier_unreadable = group->unreadable_children;
    group_update(group);
    sampler_take_round(sampler, group);

    recorder->last_step_ns = monotonic_ns();
    uint64_t missed = schedule_advance(&recorder->schedule, recorder->last_step_ns);
    if (!any_thread_is_alive(group))
        return false;
    sampler->counts.rounds++;
    /* Perf events go on sampling while we are late, so only polling can miss a round. */
    if (sampler->polled)
        sampler->counts.missed_rounds += missed;
    sampler->counts.stops += group->inspector.stops - earlier_stops;
    sampler->counts.unreadable_children += group->unreadable_children - earlier_unreadable;
    return true;
}

void recorder_resume(struct recorder *recorder)
{
    int64_t now_ns = monotonic_ns();
    if (recorder->start_ns)
        recorder->paused_ns += now_ns - recorder->last_step_ns;
    recorder->last_step_ns = now_ns;
    schedule_restart(&recorder->schedule, now_ns);
}

const struct record_counts *recorder_counts(const struct recorder *recorder)
{
    return &recorder->sampler.counts;
}

const struct profile *recorder_profile(struct recorder *recorder)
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

static void note_share(struct profile *profile, uint64_t part, uint64_t whole, const char *what)
{
    if (part == 0)
        return;
    char *note =
        xasprintf("%s of %s %s", grouped((int64_t)part).text, grouped((int64_t)whole).text, what);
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

    vector_each (caveat, &recorder->sampler.caveats.strings)
        profile_add_note(profile, *caveat);
    note_share(profile, counts->missed_rounds, counts->rounds + counts->missed_rounds,
               "rounds were missed, as xhstack could not keep up");
    note_share(profile, counts->lost_samples, counts->stacks + counts->lost_samples,
               "samples from perf events were lost");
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
    recorder_profile(recorder);
    recorder_describe(recorder, &recorder->sampler.collector.profile);
    sampler_take(&recorder->sampler, profile);
    recorder->start_ns = recorder->paused_ns = 0;
}

void recorder_dump(struct recorder *recorder, struct dump *dump)
{
    group_update(&recorder->group);
    dump_group(&recorder->group, dump);
}
