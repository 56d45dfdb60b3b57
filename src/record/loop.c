#include "record/loop.h"

#include "base/clock.h"

/* An interrupt that arrives just before a sleep doesn't cut it short, so no sleep is longer. */
#define LONGEST_SLEEP_NS (100 * NS_PER_MS)
#define RESTART_CHECK_NS (250 * NS_PER_MS)

void loop_init(struct loop *loop, struct recorder *recorder, struct loop_limits limits)
{
    *loop = (struct loop){.recorder = recorder, .limits = limits, .start_ns = monotonic_ns()};
}

void loop_deinit(struct loop *loop)
{
    vector_deinit(&loop->tasks);
    reattacher_deinit(&loop->reattacher);
}

void loop_add_task(struct loop *loop, struct loop_task task)
{
    task.due_ns = monotonic_ns() + task.delay_ns;
    vector_push(&loop->tasks, task);
}

static void check_restarts(void *reattacher)
{
    reattacher_check(reattacher);
}

void loop_follow_restarts(struct loop *loop, const pid_t *pids, size_t pid_count,
                          const char *pid_file, struct warnings *warnings)
{
    if (pid_count == 0 && !pid_file)
        return;
    loop->outlives_target = true;
    reattacher_init(&loop->reattacher, loop->recorder, warnings);
    for (size_t i = 0; i < pid_count; i++)
        reattacher_follow_process(&loop->reattacher, pids[i]);
    if (pid_file)
        reattacher_follow_pid_file(&loop->reattacher, pid_file);
    loop_add_task(loop, (struct loop_task){.run = check_restarts,
                                           .context = &loop->reattacher,
                                           .interval_ns = RESTART_CHECK_NS,
                                           .fixed_rate = true});
}

void loop_warm_up(struct loop *loop)
{
    recorder_step(loop->recorder, INT64_MAX);
    loop->start_ns = monotonic_ns();
}

void loop_take(struct loop *loop, struct profile *profile)
{
    const struct record_counts *counts = recorder_counts(loop->recorder);
    loop->taken.rounds += counts->rounds;
    loop->taken.missed_rounds += counts->missed_rounds;
    loop->taken.stacks += counts->stacks;
    loop->taken.cut_stacks += counts->cut_stacks;
    loop->taken.php_failures += counts->php_failures;
    loop->taken.lost_samples += counts->lost_samples;
    loop->taken.idle_stacks += counts->idle_stacks;
    loop->taken.stops += counts->stops;
    loop->taken.unreadable_children += counts->unreadable_children;
    recorder_take(loop->recorder, profile);
}

bool loop_has_target(const struct loop *loop)
{
    return recorder_process_count(loop->recorder) > 0;
}

static uint64_t rounds_so_far(const struct loop *loop)
{
    return loop->taken.rounds + recorder_counts(loop->recorder)->rounds;
}

double loop_share_done(const struct loop *loop)
{
    const struct loop_limits *limits = &loop->limits;
    int64_t elapsed_ns = monotonic_ns() - loop->start_ns;
    double of_rounds = limits->rounds ? (double)rounds_so_far(loop) / (double)limits->rounds : -1;
    double of_time = limits->duration_ns ? (double)elapsed_ns / (double)limits->duration_ns : -1;
    return of_rounds > of_time ? of_rounds : of_time;
}

static bool should_end(const struct loop *loop)
{
    return loop->stopped || loop->limits.interrupted() ||
           (loop->limits.rounds && rounds_so_far(loop) >= loop->limits.rounds) ||
           (!loop->outlives_target && !loop_has_target(loop));
}

static void run_task(struct loop_task *task)
{
    task->run(task->context);
    int64_t now_ns = monotonic_ns(), on_time_ns = task->due_ns + task->interval_ns;
    /* A task that has fallen a whole interval behind doesn't try to catch up. */
    task->due_ns =
        task->fixed_rate && on_time_ns > now_ns ? on_time_ns : now_ns + task->interval_ns;
}

static int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t next_task_due_ns(const struct loop *loop, int64_t now_ns)
{
    int64_t due_ns = INT64_MAX;
    vector_each (task, &loop->tasks)
        if (!task->can_wait || now_ns >= task->due_ns)
            due_ns = earlier(due_ns, task->due_ns);
    return due_ns;
}

static void run_due_tasks(struct loop *loop, int64_t now_ns)
{
    vector_each (task, &loop->tasks)
        if (now_ns >= task->due_ns && !loop->stopped)
            run_task(task);
}

static void sample_or_sleep(struct loop *loop, int64_t deadline_ns)
{
    if (!loop->paused && loop_has_target(loop)) {
        recorder_step(loop->recorder, deadline_ns);
        return;
    }
    struct timespec deadline = timespec_of_ns(deadline_ns);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
    recorder_resume(loop->recorder);
}

void loop_run(struct loop *loop)
{
    int64_t duration_ns = loop->limits.duration_ns;
    int64_t end_ns = duration_ns ? loop->start_ns + duration_ns : INT64_MAX;
    for (int64_t now_ns; (now_ns = monotonic_ns()) < end_ns && !should_end(loop);) {
        int64_t due_ns = next_task_due_ns(loop, now_ns);
        if (now_ns >= due_ns)
            run_due_tasks(loop, now_ns);
        else
            sample_or_sleep(loop, earlier(earlier(due_ns, end_ns), now_ns + LONGEST_SLEEP_NS));
    }
    recorder_finish(loop->recorder);
}
