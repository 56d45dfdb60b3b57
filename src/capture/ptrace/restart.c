#include "capture/ptrace/restart.h"

#include <errno.h>

/* The kernel's own results, from ERESTARTSYS to ERESTART_RESTARTBLOCK. */
enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };

/* IORING_ENTER_EXT_ARG, with which the call may have a timeout. */
enum { URING_EXTENDED_ARGUMENT = 1 << 3 };

/* How a call that a stop makes fail with EINTR can be made again. */
enum repeat {
    UNAFFECTED,    /* the kernel restarts it */
    REPEAT_ALWAYS, /* it has no timeout */
    REPEAT_IF_JUST_BEGUN,
    /* The same, for a socket with a timeout; without one, the kernel restarts the call. */
    REPEAT_SOCKET_CALL,
    REPEAT_NEVER, /* it has done something already */
};

static enum repeat timed_if(bool has_timeout)
{
    return has_timeout ? REPEAT_IF_JUST_BEGUN : REPEAT_ALWAYS;
}

static enum repeat how_to_repeat(const struct arch *arch, const struct blocked_call *call)
{
    struct str name = arch_syscall_name(arch, call->number);
    const uint64_t *arguments = call->arguments;
    if (str_is_one_of(name, "epoll_wait epoll_pwait"))
        return timed_if((int32_t)arguments[3] >= 0);
    if (str_is_one_of(name, "epoll_pwait2 semtimedop"))
        return timed_if(arguments[3]);
    if (str_equal(name, STR("rt_sigtimedwait")))
        return timed_if(arguments[2]);
    if (str_equal(name, STR("io_getevents")))
        return timed_if(arguments[4]);
    if (str_equal(name, STR("semop")))
        return REPEAT_ALWAYS;
    /* With entries to submit, it returns early with their number. */
    if (str_equal(name, STR("io_uring_enter")))
        return (uint32_t)arguments[1] ? REPEAT_NEVER
                                      : timed_if(arguments[3] & URING_EXTENDED_ARGUMENT);
    if (str_is_one_of(name, "accept accept4 read readv recvfrom recvmsg recvmmsg write writev "
                            "sendto sendmsg"))
        return REPEAT_SOCKET_CALL;
    return str_is_one_of(name, "connect close") ? REPEAT_NEVER : UNAFFECTED;
}

bool call_was_interrupted(const struct blocked_call *call, int64_t result)
{
    return call->number != NOT_IN_A_SYSCALL &&
           (result == -EINTR || (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE));
}

bool call_should_restart(const struct arch *arch, const struct blocked_call *call, int64_t result,
                         bool just_begun)
{
    enum repeat repeat = result == -EINTR ? how_to_repeat(arch, call) : UNAFFECTED;
    return repeat == REPEAT_ALWAYS ||
           (just_begun && (repeat == REPEAT_IF_JUST_BEGUN || repeat == REPEAT_SOCKET_CALL));
}

bool call_may_have_timeout(const struct arch *arch, const struct blocked_call *call)
{
    enum repeat repeat = call->number == NOT_IN_A_SYSCALL ? UNAFFECTED : how_to_repeat(arch, call);
    return repeat == REPEAT_IF_JUST_BEGUN || repeat == REPEAT_SOCKET_CALL;
}

bool stop_would_fail_call(const struct arch *arch, const struct blocked_call *call)
{
    enum repeat repeat = how_to_repeat(arch, call);
    return repeat == REPEAT_IF_JUST_BEGUN || repeat == REPEAT_NEVER;
}
