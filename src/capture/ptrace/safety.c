#include "capture/ptrace/safety.h"

#include <unistd.h>

#include "base/clock.h"
#include "capture/ptrace/restart.h"
#include "process/live_memory.h"
#include "process/task.h"

/* No wait takes this much CPU time to find that it should go on waiting. */
#define SURELY_OUT_OF_ITS_WAIT_NS (500 * NS_PER_US)
#define SPIN_NS (50 * NS_PER_US)
#define PATIENCE_NS (250 * NS_PER_MS)

enum {
    MOST_ANCESTORS = 64,
    /* A thread that was in no wait with a timeout this many times is taken to have none. */
    TELLING_CAPTURES = 32,
    POLL_GAP_US = 20,
    BYTES_BELOW_SP = 1536,
    BYTES_ABOVE_SP = 512,
};

static unsigned count_filters(pid_t tid)
{
    struct task_status status;
    task_read_status(tid, &status);
    return status.seccomp_filters;
}

/* The process itself comes first. */
static size_t list_ancestors(pid_t pid, pid_t ancestors[MOST_ANCESTORS])
{
    size_t count = 0;
    for (struct task_stat stat;
         pid > 0 && count < MOST_ANCESTORS && task_read_stat(pid, pid, &stat); pid = stat.parent)
        ancestors[count++] = pid;
    return count;
}

/* Processes that were put into a container from outside have no ancestor in common, but get the
 * same filter as its first process. */
static pid_t nearest_common_ancestor(pid_t pid)
{
    pid_t ours[MOST_ANCESTORS], theirs[MOST_ANCESTORS];
    size_t our_count = list_ancestors(getpid(), ours), their_count = list_ancestors(pid, theirs);
    for (size_t i = 0; i < their_count; i++)
        for (size_t j = 0; j < our_count; j++)
            if (theirs[i] == ours[j])
                return ours[j];
    return 1;
}

/* /proc only counts filters. They are inherited and never removed, so the target's are ours if it
 * has no more of them than an ancestor of both. */
bool stop_risks_seccomp(const struct probe *probe)
{
    unsigned filters = count_filters(probe->tid);
    return filters > 0 && (filters > count_filters(getpid()) ||
                           filters > count_filters(nearest_common_ancestor(probe->pid)));
}

void note_for_later_stops(struct capture *capture)
{
    struct capture_history *history = capture->history;
    const struct snapshot *snapshot = capture->snapshot;
    history->last_sp = snapshot->call.sp;
    history->captures += history->captures < TELLING_CAPTURES;
    if (!history->waits_with_timeouts)
        history->waits_with_timeouts = call_may_have_timeout(snapshot->arch, &snapshot->call);
}

static uint64_t count_sleeps(const struct capture *capture)
{
    struct task_status status;
    task_read_status(capture->probe->tid, &status);
    return status.voluntary_switches;
}

/* There are two signs that a thread runs its own code: its stack changes, or it runs for long. */

struct stack_top {
    char bytes[BYTES_BELOW_SP + BYTES_ABOVE_SP];
};

static void read_stack_top(const struct capture *capture, struct stack_top *top)
{
    struct live_memory live;
    live_memory_init(&live, capture->probe->tid);
    uint64_t sp = capture->history->last_sp;
    if (!sp || !memory_read(&live.memory, sp - BYTES_BELOW_SP, sizeof top->bytes, top->bytes))
        memset(top->bytes, 0, sizeof top->bytes);
}

/* The counters from when it was first seen since its last sleep. */
struct run {
    bool has_begun;
    uint64_t sleeps, run_ns;
};

static bool has_run_for_long(struct capture *capture, struct run *run)
{
    struct activity activity = {0};
    probe_activity(capture->probe, &activity);
    uint64_t sleeps = count_sleeps(capture);
    if (!run->has_begun || sleeps != run->sleeps) {
        probe_activity(capture->probe, &activity);
        *run = (struct run){true, sleeps, activity.run_ns};
    }
    if (activity.run_ns - run->run_ns < SURELY_OUT_OF_ITS_WAIT_NS)
        return false;
    capture->sleeps_with_stop = sleeps + 1;
    return true;
}

static bool watch_for_signs(struct capture *capture)
{
    struct stack_top first, now;
    struct run run = {0};
    int64_t start_ns = monotonic_ns(), before_ns = start_ns;
    read_stack_top(capture, &first);
    while (before_ns - start_ns < PATIENCE_NS) {
        int64_t now_ns = monotonic_ns();
        bool is_slow = now_ns - start_ns > SPIN_NS;
        read_stack_top(capture, &now);
        if (memcmp(&first, &now, sizeof now) != 0)
            capture->left_its_calls_ns = before_ns;
        else if (is_slow && has_run_for_long(capture, &run))
            capture->left_its_calls_ns = now_ns;
        struct blocked_call call;
        if (probe_call(capture->probe, &call) != THREAD_RUNNING)
            return false;
        if (capture->left_its_calls_ns)
            return true;
        if (is_slow)
            usleep(POLL_GAP_US);
        before_ns = now_ns;
    }
    return true;
}

bool await_safe_moment(struct capture *capture)
{
    struct capture_history *history = capture->history;
    uint64_t expected_sleeps = history->sleeps_after_stop;
    history->sleeps_after_stop = capture->sleeps_with_stop = 0;
    if (history->captures == TELLING_CAPTURES && !history->waits_with_timeouts)
        return true;
    int64_t now_ns = monotonic_ns();
    if (!expected_sleeps || count_sleeps(capture) != expected_sleeps)
        return watch_for_signs(capture);
    capture->left_its_calls_ns = now_ns;
    capture->sleeps_with_stop = expected_sleeps + 1;
    return true;
}
