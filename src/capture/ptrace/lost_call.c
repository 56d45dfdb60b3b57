#include "capture/ptrace/lost_call.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "process/live_memory.h"
#include "process/task.h"

void lost_call_expect(struct capture *capture)
{
    struct blocked_call call;
    if (capture->snapshot->arch->find_call && probe_call(capture->probe, &call) == THREAD_BLOCKED)
        capture->history->last_call = call;
}

void lost_call_find(struct capture *capture, int64_t *result)
{
    struct snapshot *snapshot = capture->snapshot;
    if (!snapshot->arch->find_call)
        return;
    struct live_memory live;
    live_memory_init(&live, capture->probe->tid);
    struct code_window code;
    if (memory_read(&live.memory, snapshot->call.pc - CODE_REACH, sizeof code, &code))
        snapshot->arch->find_call(&code, &snapshot->registers, &snapshot->call, result);
}

static bool set_syscall_number(pid_t tid, int number)
{
    struct iovec span = {&number, sizeof number};
    return ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &span) == 0;
}

/* The kernel still has the argument, and /proc shows it while the thread has a call's number. */
static bool read_kept_call(struct capture *capture, struct blocked_call *kept)
{
    pid_t tid = capture->probe->tid;
    long number = capture->snapshot->call.number;
    bool is_read = set_syscall_number(tid, (int)number) &&
                   probe_call(capture->probe, kept) == THREAD_BLOCKED && kept->number == number;
    set_syscall_number(tid, NOT_IN_A_SYSCALL);
    return is_read;
}

bool lost_call_recover_argument(struct capture *capture)
{
    struct blocked_call kept;
    if (!read_kept_call(capture, &kept))
        return false;
    /* After a handler, the kept argument is rt_sigreturn's, which is any value at all. */
    const struct blocked_call *seen = &capture->history->last_call;
    struct task_status status;
    if ((seen->pc != kept.pc || seen->sp != kept.sp || seen->arguments[0] != kept.arguments[0]) &&
        (!task_read_status(capture->probe->tid, &status) || status.has_handlers))
        return false;
    capture->snapshot->call.arguments[0] = kept.arguments[0];
    return true;
}
