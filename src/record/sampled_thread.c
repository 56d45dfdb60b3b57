#include "record/sampled_thread.h"

#include <unistd.h>

#include "base/clock.h"
#include "inspect/take_stack.h"
#include "record/idle.h"

enum {
    NAME_CHECK_EVERY = 64, /* stacks; sooner in a thread's youth, when it names itself */
    YOUTH_S = 2,
};

bool sampled_thread_is_in_log(const struct sampler *sampler, const struct sampled_thread *sampled)
{
    return sampled->generation == sampler->generation && sampled->last.run.count;
}

/* Counting. */

static void count(struct sampler *sampler, const struct counted_stack *counted)
{
    struct record_counts *counts = &sampler->counts;
    if (counted->idle) {
        counts->idle_stacks++;
        return;
    }
    counts->stacks++;
    counts->cut_stacks += counted->cut;
    counts->php_failures += counted->php_failed;
}

static struct counted_stack classify_stack(struct sampler *sampler, const struct probe *thread,
                                           struct str thread_name)
{
    struct thread_stack *stack = &sampler->stack;
    struct inspect_options naming = sampler->options->inspect;
    naming.names_only = true; /* the line finder adds the rest */
    thread_stack_name(stack, &naming);
    struct counted_stack counted = {.php_failed = stack->php.state == PHP_UNREADABLE};
    counted.cut = stack->cut_reason && !counted.php_failed;
    counted.idle = sampler->options->skip_idle && thread_stack_is_idle(stack);
    if (!counted.idle)
        counted.sample = collector_classify(&sampler->collector, stack, thread, thread_name);
    return counted;
}

static void count_new_stack(struct sampler *sampler, struct counted_stack *counted,
                            const struct probe *thread, struct str thread_name)
{
    struct collector *collector = &sampler->collector;
    count(sampler, counted);
    if (counted->idle)
        return;
    if (sampler->options->sums_only)
        collector_count(collector, counted->sample);
    else
        counted->run =
            collector_log(collector, counted->sample, &sampler->stack, thread, thread_name);
}

void sampled_thread_repeat(struct sampler *sampler, const struct sampled_thread *sampled)
{
    const struct counted_stack *counted = &sampled->last;
    count(sampler, counted);
    if (counted->run.count)
        collector_repeat(&sampler->collector, counted->run, sampler->round_ns);
    else if (!counted->idle)
        collector_count(&sampler->collector, counted->sample);
}

void sampled_thread_count_perf_stack(struct sampler *sampler, const struct cpu_sample *sample)
{
    struct probe thread = {.pid = sample->pid, .tid = sample->tid};
    struct counted_stack counted = classify_stack(sampler, &thread, sample->thread_name);
    count_new_stack(sampler, &counted, &thread, sample->thread_name);
}

/* Stacks that the round takes itself. */

/* By its age when its name was last read. */
static bool is_young(const struct sampled_thread *sampled)
{
    return sampled->named_at_s < (int64_t)sampled->stat.started / sysconf(_SC_CLK_TCK) + YOUTH_S;
}

static struct str current_name(const struct process *process, const struct probe *probe,
                               struct sampled_thread *sampled)
{
    /* An exec renames the thread, and begins another youth. */
    if (sampled->code_changes != process->code_changes)
        sampled->stacks_seen = 0;
    sampled->code_changes = process->code_changes;
    uint64_t seen = sampled->stacks_seen++;
    if (seen % NAME_CHECK_EVERY == 0 || ((seen & (seen - 1)) == 0 && is_young(sampled))) {
        task_read_stat(probe->pid, probe->tid, &sampled->stat);
        sampled->named_at_s = clock_ns(CLOCK_BOOTTIME) / NS_PER_SECOND;
    }
    return str_of(sampled->stat.name);
}

bool sampled_thread_still_sleeps(struct sampler *sampler, struct thread *thread,
                                 struct sampled_thread *sampled)
{
    return !thread->frozen &&
           sleep_watch_holds(&sampler->sleep_watches, &sampled->sleep, &thread->probe);
}

/* Accounts for the time between the thread's last stack and the new one, whose node is given. */
static void fill_gap(struct sampler *sampler, struct sampled_thread *sampled, pid_t tid,
                     uint32_t node)
{
    struct collector *collector = &sampler->collector;
    struct thread_stack *stack = &sampler->stack;
    if (sampled->glance.was_spared) {
        profile_add_note(&collector->profile,
                         STR("between PHP requests, and in each one's first sampling period, "
                             "only one round in ten took a stack"));
        stack->time_ns = glance_stack_start(&sampled->glance, stack, sampler->period_ns);
    }
    if (sampled->glance.was_spared || !sampled_thread_is_in_log(sampler, sampled))
        sampled->streak = (struct busy_streak){0};
    else if (!collector_bridge(collector, sampled->last.run, stack->time_ns) &&
             busy_streak_goes_on(&sampled->streak, &collector->profile, tid, stack, node))
        collector_hold(collector, sampled->last.run, stack->time_ns);
    busy_streak_add(&sampled->streak, tid, stack, node);
}

void sampled_thread_poll(struct sampler *sampler, struct process *process, struct thread *thread,
                         struct sampled_thread *sampled)
{
    struct thread_stack *stack = &sampler->stack;
    sampled->sleep.is_asleep = false;
    /* A main thread's event may have died, and its id gone to a thread that called exec. */
    thread->sleep_event =
        thread->probe.tid == process->pid ? NULL : sleep_watch_event(&sampled->sleep);
    bool has_stack = take_stack(process, thread, sampler->options->mode == RECORD_CPU, stack);
    thread->sleep_event = NULL;
    if (!has_stack)
        return;
    struct str name = current_name(process, &thread->probe, sampled);
    struct counted_stack counted = classify_stack(sampler, &thread->probe, name);
    if (sampler->options->mode == RECORD_WALL)
        fill_gap(sampler, sampled, thread->probe.tid, counted.sample.node);
    count_new_stack(sampler, &counted, &thread->probe, name);
    if (sampler->options->only_stalls_matter)
        glance_note_stack(&sampled->glance, stack, sampler->period_ns);
    sampled->last = counted;
    sampled->generation = sampler->generation;
    if (stack->settled)
        sleep_watch_start(&sampled->sleep, &stack->activity);
}
