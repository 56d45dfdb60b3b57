#include "capture/sources.h"

#include <unistd.h>

#include "base/clock.h"
#include "capture/bpf/off_cpu.h"
#include "capture/ptrace/restart.h"
#include "capture/ptrace/safety.h"
#include "capture/ptrace/stop.h"
#include "process/task.h"

/* A thread that has no CPU needs only its turn. */
#define CPU_PATIENCE_NS (250 * NS_PER_MS)
/* In a dump, a short wait is quicker than loading BPF, and a long one is better than no stack. */
#define SHORT_CPU_PATIENCE_NS (4 * NS_PER_MS)
#define USER_CODE_PATIENCE_NS (20 * NS_PER_MS)
#define SAMPLING_USER_CODE_PATIENCE_NS NS_PER_MS
#define RESTLESS_PATIENCE_NS (20 * NS_PER_MS)
#define STATE_PATIENCE_NS (3 * NS_PER_MS)
#define SETTLING_NS (5 * NS_PER_MS)

enum {
    MOST_TRIES = 200, /* each fails only if the thread blocks or wakes within microseconds */
    TRIES_BEFORE_LAST_RESORT = 50,
    SETTLING_POLL_US = 20,
    MOST_REFUSED_STOPS = 5, /* in a round: a dead NFS mount can hold hundreds of threads */
};

enum warning { WARNING_STOPS, WARNING_SECCOMP, WARNING_FRAGILE_CALL, WARNING_IN_KERNEL };

void capture_sources_deinit(struct capture_sources *sources)
{
    tracer_deinit(&sources->tracer);
    one_shots_deinit(&sources->one_shots);
    loaded_bpf_deinit(&sources->registers);
}

static struct warnings *first_time(struct capture_sources *sources, enum warning warning)
{
    bool given = sources->warnings_given & 1U << warning;
    sources->warnings_given |= 1U << warning;
    return given ? NULL : sources->warnings;
}

static enum capture_result fail(struct capture *capture, const char *obstacle)
{
    capture->obstacle = obstacle;
    return CAPTURE_FAILED;
}

/* Stops. */

#define HOW_TO_AVOID_STOPS "run as root or with the capabilities PERFMON and BPF, or use --no-stop"

static void warn_of_stops(struct capture_sources *sources, const struct capture *capture,
                          enum capture_result seen)
{
    if (seen != CAPTURE_HIDDEN && stops_are_requested(sources->stops))
        return;
    struct warnings *warnings = first_time(sources, WARNING_STOPS);
    const struct one_shots *shots = &sources->one_shots;
    const char *no_bpf =
        seen == CAPTURE_RUNNING ? shots->copier.program.failure : sources->registers.failure;
    if (seen == CAPTURE_HIDDEN)
        warnings_add(warnings,
                     "/proc/PID/syscall can't be read, so blocked threads are stopped too, "
                     "and may see EINTR; run as root, add the capability DAC_READ_SEARCH, "
                     "or use --no-stop");
    else if (seen == CAPTURE_RUNNING && shots->failure)
        warnings_add(
            warnings,
            "perf events can't be used (%s), so running threads are sampled by brief ptrace "
            "stops, which can cut a large read short; to avoid that, " HOW_TO_AVOID_STOPS,
            strerror(shots->failure));
    else
        warnings_add(warnings,
                     "%s, so some threads are sampled by brief ptrace stops, which can cut a large "
                     "read short; to avoid that, " HOW_TO_AVOID_STOPS "%s",
                     no_bpf ? no_bpf : "BPF can't be used",
                     capture->companion ? " or --frames php" : "");
}

static const char fragile_call[] = "the rest needs a stop, which would interrupt its call";

/* Why a thread must not be stopped, or NULL if it may be. */
static const char *objection_to_stop(struct capture_sources *sources, const struct capture *capture,
                                     enum capture_result seen)
{
    const struct probe *probe = capture->probe;
    if (sources->stops == STOP_NEVER)
        return seen == CAPTURE_RUNNING ? "it is running, and stops are off"
                                       : "the rest needs a stop, and stops are off";
    struct task_stat stat;
    if ((sources->refused_stops >= MOST_REFUSED_STOPS || sources->stops == STOP_ALL_AT_ONCE) &&
        task_read_stat(probe->pid, probe->tid, &stat) && stat.state == 'D')
        return WOULD_NOT_STOP;
    if (stops_are_requested(sources->stops))
        return NULL;

    if (stop_risks_seccomp(probe)) {
        warnings_add(
            first_time(sources, WARNING_SECCOMP),
            "process %d is under a seccomp filter, which may kill it after a stop, so some "
            "stacks may be cut; run as root or with the capabilities PERFMON and BPF, or take "
            "the risk with --stop",
            probe->pid);
        return "a stop is unsafe under its seccomp filter";
    }
    if (seen == CAPTURED && stop_would_fail_call(capture->snapshot->arch, &capture->snapshot->call))
        return fragile_call;
    return NULL;
}

void capture_warn_of_cut(struct capture_sources *sources, const struct capture *capture)
{
    if (capture->obstacle == fragile_call)
        warnings_add(first_time(sources, WARNING_FRAGILE_CALL),
                     "some stacks are cut, as the rest needs BPF or a stop, and a stop would make "
                     "the thread's call fail with EINTR; run as root or with the capabilities "
                     "PERFMON and BPF, or take the risk with --stop");
}

static bool prefers_stop(const struct capture *capture)
{
    return capture->companion && capture->companion->prefers_stop;
}

/* `seen` is what /proc said of the thread: CAPTURED if it is blocked, but lacks registers. */
static enum capture_result stop(struct capture_sources *sources, struct capture *capture,
                                enum capture_result seen)
{
    const char *objection = objection_to_stop(sources, capture, seen);
    if (objection)
        return fail(capture, objection);
    capture->left_its_calls_ns = 0;
    if (seen == CAPTURE_RUNNING && !await_safe_moment(capture))
        return CAPTURE_BLOCKED;

    tracer_capture(&sources->tracer, capture, 1);
    sources->refused_stops += capture->result == CAPTURE_FAILED;
    if (capture->result != CAPTURED)
        return capture->result;
    sources->stop_count++;
    if (seen != CAPTURE_RUNNING || !prefers_stop(capture))
        warn_of_stops(sources, capture, seen);
    if (capture->left_its_calls_ns && !capture->woke_a_call)
        capture->history->sleeps_after_stop = capture->sleeps_with_stop;
    if (capture->woke_a_call) {
        capture->history->settling_until_ns = monotonic_ns() + SETTLING_NS;
        capture->history->at_stop = capture->activity;
    }
    capture->was_running = seen != CAPTURED && !capture->woke_a_call;
    capture->is_settled = false;
    return CAPTURED;
}

/* A thread that our last stop woke needs a turn on a CPU to get back into its call. Taking it for
 * a running one, and stopping it again, could keep it from ever getting there. */
static void let_settle(struct capture *capture)
{
    struct capture_history *history = capture->history;
    struct blocked_call call;
    struct activity activity;
    while (monotonic_ns() < history->settling_until_ns &&
           probe_activity(capture->probe, &activity) &&
           probe_call(capture->probe, &call) == THREAD_RUNNING) {
        if (activity.switches != history->at_stop.switches)
            history->settling_until_ns = 0;
        usleep(SETTLING_POLL_US);
    }
    history->settling_until_ns = 0;
}

/* The choice. Each function gives CAPTURE_BLOCKED or CAPTURE_RUNNING to start over, if the thread
 * has changed from the one to the other. */

static enum capture_result off_cpu(struct capture_sources *sources, struct capture *capture)
{
    return stops_are_requested(sources->stops) ? CAPTURE_UNAVAILABLE
                                               : capture_off_cpu(&sources->registers, capture);
}

static enum capture_result take_running(struct capture_sources *sources, struct capture *capture)
{
    struct one_shots *shots = &sources->one_shots;
    if (stops_are_requested(sources->stops) ||
        (prefers_stop(capture) && sources->stops != STOP_NEVER &&
         !stop_risks_seccomp(capture->probe)))
        return CAPTURE_UNAVAILABLE;
    bool has_bpf = sources->registers.object;
    /* Of many running threads most wait for a CPU, and need no event. */
    enum capture_result result = CAPTURE_RUNNING;
    if (has_bpf && !one_shots_has(shots, capture))
        result = off_cpu(sources, capture);
    if (result != CAPTURE_RUNNING && result != CAPTURE_UNAVAILABLE)
        return result;

    struct one_shot_patience patience = {
        .for_cpu_ns = sources->registers.failure        ? CPU_PATIENCE_NS
                      : has_bpf || sources->is_sampling ? 0
                                                        : SHORT_CPU_PATIENCE_NS,
        .for_user_code_ns =
            sources->is_sampling ? SAMPLING_USER_CODE_PATIENCE_NS : USER_CODE_PATIENCE_NS,
    };
    struct kernel_share *kernel_share = &capture->history->kernel_share;
    bool is_due = shots->user_only && sources->is_sampling && !capture->companion &&
                  kernel_share_is_due(kernel_share, capture->probe);
    result = is_due ? CAPTURE_IN_KERNEL : one_shot_capture(shots, capture, patience);
    if (result == CAPTURE_IN_KERNEL) {
        if (!is_due)
            kernel_share_pay(kernel_share);
        /* A call that is under way is just what a stop would cut short. */
        warnings_add(
            first_time(sources, WARNING_IN_KERNEL),
            "a thread has no stack while it runs in the kernel, as perf events show that "
            "only to root; run as root, set kernel.perf_event_paranoid to 1, or use --stop");
        return fail(capture, "it is running in the kernel");
    }
    if (result == CAPTURE_OFF_CPU && sources->registers.failure)
        return fail(capture, "it got no CPU");
    if (result != CAPTURE_OFF_CPU && result != CAPTURE_UNAVAILABLE)
        return result;

    bool has_perf = result == CAPTURE_OFF_CPU;
    result = off_cpu(sources, capture);
    if (result != CAPTURE_RUNNING && result != CAPTURE_UNAVAILABLE)
        return result;
    return has_perf ? CAPTURE_RUNNING : CAPTURE_UNAVAILABLE;
}

static enum capture_result add_registers(struct capture_sources *sources, struct capture *capture)
{
    enum capture_result result = off_cpu(sources, capture);
    if (result != CAPTURE_UNAVAILABLE)
        return result;
    result = stop(sources, capture, CAPTURED);
    /* What /proc gave still stands, and `obstacle` says why there is no more. */
    return result == CAPTURE_FAILED ? CAPTURED : result;
}

static enum capture_result try_once(struct capture_sources *sources, struct capture *capture)
{
    /* Copying such a thread twice would give it more time to move on, and so bias the shares. */
    if (capture->history->needed_all_registers && sources->registers.object) {
        enum capture_result result = off_cpu(sources, capture);
        if (result != CAPTURE_RUNNING && result != CAPTURE_UNAVAILABLE)
            return result;
    }
    enum capture_result seen = capture_blocked(capture);
    if (seen == CAPTURED)
        return capture->wants_all_registers ? add_registers(sources, capture) : CAPTURED;
    if (seen != CAPTURE_RUNNING && seen != CAPTURE_HIDDEN)
        return seen;

    capture->was_running = seen == CAPTURE_RUNNING;
    enum capture_result result =
        seen == CAPTURE_RUNNING ? take_running(sources, capture) : off_cpu(sources, capture);
    if (result == CAPTURE_UNAVAILABLE)
        result = stop(sources, capture, seen);
    if (result != CAPTURE_FAILED)
        return result;

    /* It may have blocked for good, or exited, since it was seen running. */
    struct task_stat stat;
    if (!task_read_stat(capture->probe->pid, capture->probe->tid, &stat) || stat.exiting)
        return CAPTURE_NO_USER_STACK;
    return seen == CAPTURE_RUNNING && stat.state == 'D' ? CAPTURE_BLOCKED : CAPTURE_FAILED;
}

/* A thread may wake sooner than it can be copied, and block again before a sample is due. An event
 * that stays armed adds up those short runs. That favours running, so it is the last resort. */
static enum capture_result take_restless(struct capture_sources *sources, struct capture *capture)
{
    if (stops_are_requested(sources->stops))
        return try_once(sources, capture);
    struct one_shot_patience patience = {.for_cpu_ns = RESTLESS_PATIENCE_NS,
                                         .for_user_code_ns = SAMPLING_USER_CODE_PATIENCE_NS,
                                         .through_naps = true};
    enum capture_result result = one_shot_capture(&sources->one_shots, capture, patience);
    return result == CAPTURED ? CAPTURED : try_once(sources, capture);
}

static enum capture_result try_until_taken(struct capture_sources *sources, struct capture *capture)
{
    for (int tries = 1; tries <= MOST_TRIES; tries++) {
        capture->obstacle = NULL;
        enum capture_result result = tries % TRIES_BEFORE_LAST_RESORT
                                         ? try_once(sources, capture)
                                         : take_restless(sources, capture);
        if (result != CAPTURE_RUNNING && result != CAPTURE_BLOCKED)
            return result;
    }
    return fail(capture, "it kept moving");
}

static bool await_state(const struct capture *capture, int64_t deadline_ns)
{
    struct task_stat stat;
    while (monotonic_ns() < deadline_ns &&
           task_read_stat(capture->probe->pid, capture->probe->tid, &stat)) {
        if (stat.state == capture->wanted_state)
            return true;
        usleep(SETTLING_POLL_US);
    }
    return false;
}

void capture_thread(struct capture_sources *sources, struct capture *capture)
{
    struct capture_history *history = capture->history;
    history->needed_all_registers |= capture->wants_all_registers;
    if (history->settling_until_ns)
        let_settle(capture);

    capture->result = try_until_taken(sources, capture);
    int64_t deadline_ns = capture->wanted_state ? monotonic_ns() + STATE_PATIENCE_NS : 0;
    while (capture->result == CAPTURED && capture->wanted_state && !capture->woke_a_call &&
           capture_state(capture) != capture->wanted_state && await_state(capture, deadline_ns))
        capture->result = try_until_taken(sources, capture);
    if (capture->result == CAPTURED)
        note_for_later_stops(capture);
}

void capture_together(struct capture_sources *sources, struct capture *captures, size_t count)
{
    tracer_capture(&sources->tracer, captures, count);
    sources->stop_count += count;
}

void capture_sources_prepare(struct capture_sources *sources)
{
    if (stops_are_requested(sources->stops))
        return;
    one_shots_prepare(&sources->one_shots);
    loaded_bpf_load(&sources->registers, BPF_READ_REGISTERS);
}

bool capture_can_go_deep(struct capture_sources *sources)
{
    return !stops_are_requested(sources->stops) && copier_load(&sources->one_shots.copier);
}
