#include "capture/ptrace/stop.h"

#include <elf.h>
#include <errno.h>
#include <setjmp.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "capture/ptrace/lost_call.h"
#include "capture/ptrace/restart.h"
#include "process/task.h"

/* A thread on another CPU stops sooner than we could sleep and wake, and our waking would be part
 * of its pause. */
#define SPIN_NS (40 * NS_PER_US)
/* A thread in state D stops when its I/O is done, which is soon or perhaps never. */
#define UNINTERRUPTIBLE_PATIENCE_NS (10 * NS_PER_MS)
/* Any other needs only a turn on a CPU. Less, while other threads stand waiting for it. */
#define PATIENCE_NS (250 * NS_PER_MS)
#define SHARED_PATIENCE_NS (100 * NS_PER_MS)
#define SEIZE_PATIENCE_NS (20 * NS_PER_MS)
/* A timeout that restarts this soon ends no later than a busy machine would make it. */
#define JUST_BEGUN_NS (2 * NS_PER_MS)

enum { LARGEST_REGSET = 512, SYSCALL_TRAP = SIGTRAP | 0x80 };

struct tracee {
    struct capture *capture;
    pid_t tid;
    bool attached, stopped;
    bool at_syscall; /* it stopped on its way into a system call, or out of it */
    int64_t interrupted_ns;
    int signal; /* one that arrived instead of the stop, and must be passed on */
};

static _Thread_local sigjmp_buf seize_escape;
static _Thread_local volatile int64_t seize_deadline_ns;

void stop_on_nudge(int signal_number)
{
    (void)signal_number;
    if (seize_deadline_ns && monotonic_ns() > seize_deadline_ns)
        siglongjmp(seize_escape, 1);
}

/* Seizing waits for an exec to finish, which may itself wait for us to release another of its
 * threads, and the kernel restarts the call after any signal. Jumping out is the only way out.
 * Returns false if it had to. */
static bool seize(struct tracee *tracee)
{
    int64_t safe_ns = tracee->capture->left_its_calls_ns;
    if (safe_ns && monotonic_ns() - safe_ns > JUST_BEGUN_NS / 4) {
        tracee->capture->result = CAPTURE_RUNNING;
        return true;
    }
    if (sigsetjmp(seize_escape, 0)) {
        seize_deadline_ns = 0;
        return false;
    }
    seize_deadline_ns = monotonic_ns() + SEIZE_PATIENCE_NS;
    /* Unlike PTRACE_ATTACH, this sends no signal that could outlive us. */
    tracee->attached = ptrace(PTRACE_SEIZE, tracee->tid, 0, 0) == 0;
    seize_deadline_ns = 0;
    if (!tracee->attached) {
        tracee->capture->result = errno == ESRCH ? CAPTURE_GONE : CAPTURE_FAILED;
        tracee->capture->obstacle = MAY_NOT_BE_STOPPED;
    }
    return true;
}

static bool is_worth_waiting_for(const struct tracee *tracee, int64_t waited_ns, bool alone)
{
    if (waited_ns < UNINTERRUPTIBLE_PATIENCE_NS)
        return true;
    struct task_stat stat;
    return waited_ns < (alone ? PATIENCE_NS : SHARED_PATIENCE_NS) &&
           task_read_stat(tracee->capture->probe->pid, tracee->tid, &stat) && stat.state != 'D' &&
           !stat.exiting;
}

static void await_stop(struct tracee *tracee, int64_t start_ns, bool alone)
{
    /* WNOWAIT leaves a signal with the thread, so that it isn't lost if we are killed now, and
     * leaves an exit status for the real parent. */
    const int flags = WSTOPPED | WEXITED | WNOWAIT | __WALL;
    siginfo_t event = {0};
    for (bool patient = true; !event.si_pid;) {
        if (!patient)
            return;
        int64_t waited_ns = monotonic_ns() - start_ns;
        patient = is_worth_waiting_for(tracee, waited_ns, alone);
        bool block = patient && waited_ns > SPIN_NS;
        if (waitid(P_PID, (id_t)tracee->tid, &event, flags | (block ? 0 : WNOHANG)) != 0 &&
            errno != EINTR)
            break;
    }
    tracee->stopped = event.si_code == CLD_TRAPPED;
    tracee->at_syscall = tracee->stopped && event.si_status == SYSCALL_TRAP;
    if (!tracee->stopped)
        tracee->capture->result = CAPTURE_GONE;
    else if (!tracee->at_syscall && event.si_status >> 8 != PTRACE_EVENT_STOP)
        tracee->signal = event.si_status;
}

static void set_result(const struct tracee *tracee, struct iovec *regset, int64_t result)
{
    size_t offset = tracee->capture->snapshot->arch->regset_result_offset;
    memcpy((char *)regset->iov_base + offset, &result, sizeof result);
    ptrace(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS, regset);
}

static bool run_to_syscall(struct tracee *tracee)
{
    tracee->stopped = tracee->at_syscall = false;
    if (ptrace(PTRACE_SYSCALL, tracee->tid, 0, 0) == 0)
        await_stop(tracee, monotonic_ns(), true);
    return tracee->at_syscall;
}

/* Where the kernel has forgotten the call, it can't restart it. Merely moving the thread back would
 * hide the EINTR of a signal that comes now. So the thread makes the call again, is interrupted
 * again, and gets its result on the way out, where the kernel still knows the call. It runs none of
 * its own code meanwhile, and if we die, the worst that it sees is the EINTR. */
static void restart_lost_call(struct tracee *tracee, struct iovec *regset)
{
    const struct snapshot *snapshot = tracee->capture->snapshot;
    uint64_t words[LARGEST_REGSET / sizeof(uint64_t)];
    struct iovec again = {memcpy(words, regset->iov_base, regset->iov_len), regset->iov_len};
    /* With this option, a stop that outlives us leaves no SIGTRAP behind. */
    if (tracee->signal || !lost_call_recover_argument(tracee->capture) ||
        ptrace(PTRACE_SETOPTIONS, tracee->tid, 0, PTRACE_O_TRACESYSGOOD) != 0)
        return;
    snapshot->arch->rewind_call(words, snapshot->call.arguments[0]);
    ptrace(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS, &again);
    if (!run_to_syscall(tracee)) {
        if (tracee->signal) /* it came first, so the EINTR stands */
            ptrace(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS, regset);
        return;
    }
    ptrace(PTRACE_INTERRUPT, tracee->tid, 0, 0);
    if (run_to_syscall(tracee) && ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, &again) == 0 &&
        (int64_t)words[snapshot->arch->regset_result_offset / sizeof *words] == -EINTR)
        set_result(tracee, &again, RESULT_RESTART);
}

static enum capture_result copy(struct tracee *tracee)
{
    struct capture *capture = tracee->capture;
    struct snapshot *snapshot = capture->snapshot;
    uint64_t regset[LARGEST_REGSET / sizeof(uint64_t)];
    struct iovec span = {regset, sizeof regset};
    if (ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, &span) != 0)
        return CAPTURE_GONE;
    const struct arch *arch = snapshot->arch;
    int64_t result;
    if (!registers_from_regset(arch, (struct str){(char *)regset, span.iov_len},
                               &snapshot->registers, &snapshot->call, &result) ||
        !snapshot->call.pc)
        return CAPTURE_NO_USER_STACK;

    lost_call_find(capture, &result);
    capture->woke_a_call = call_was_interrupted(&snapshot->call, result);
    bool just_begun = capture->left_its_calls_ns &&
                      tracee->interrupted_ns - capture->left_its_calls_ns < JUST_BEGUN_NS;
    bool restarts = call_should_restart(arch, &snapshot->call, result, just_begun);
    if (restarts && !arch->rewind_call)
        set_result(tracee, &span, RESULT_RESTART);
    capture_copy(capture, true);
    if (restarts && arch->rewind_call)
        restart_lost_call(tracee, &span);
    if (capture->woke_a_call)
        probe_activity(capture->probe, &capture->activity);
    return CAPTURED;
}

static void interrupt_and_copy(struct tracee *tracees, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lost_call_expect(tracees[i].capture);
    for (size_t i = 0; i < count; i++) {
        if (tracees[i].attached)
            ptrace(PTRACE_INTERRUPT, tracees[i].tid, 0, 0);
        tracees[i].interrupted_ns = monotonic_ns();
    }
    int64_t start_ns = monotonic_ns();
    for (size_t i = 0; i < count; i++)
        if (tracees[i].attached)
            await_stop(&tracees[i], start_ns, count == 1);
    for (size_t i = 0; i < count; i++)
        if (tracees[i].stopped)
            tracees[i].capture->result = copy(&tracees[i]);
}

static bool release(const struct tracee *tracee)
{
    if (!tracee->stopped)
        return !tracee->attached;
    if (ptrace(PTRACE_DETACH, tracee->tid, 0, (long)tracee->signal) == 0)
        return true;
    /* It was killed during the copy, which may be short of it. */
    tracee->capture->result = CAPTURE_GONE;
    return false;
}

bool stop_and_copy(struct capture *captures, size_t count)
{
    struct tracee *tracees = xcalloc(count, sizeof *tracees);
    for (size_t i = 0; i < count; i++) {
        tracees[i] = (struct tracee){.capture = &captures[i], .tid = captures[i].probe->tid};
        captures[i].result = CAPTURE_FAILED;
        captures[i].obstacle = WOULD_NOT_STOP;
    }

    bool clean = true;
    for (size_t i = 0; i < count && clean; i++)
        clean = seize(&tracees[i]);
    if (clean)
        interrupt_and_copy(tracees, count);
    for (size_t i = 0; i < count; i++)
        clean &= release(&tracees[i]);
    free(tracees);
    return clean;
}
