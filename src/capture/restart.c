#include "capture/restart.h"

#include <errno.h>

#include "base/alloc.h"

/* The kernel's own results, from ERESTARTSYS to ERESTART_RESTARTBLOCK. */
enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };

enum timeout {
    NO_TIMEOUT,
    MILLISECONDS,  /* negative for none */
    TIMESPEC,      /* NULL for none */
    SOCKET_OPTION, /* without one, the kernel restarts the call by itself */
};

/* Calls that have done nothing when they fail with EINTR. That rules out close and connect. */
static const struct repeatable_call {
    const char *names;
    enum timeout timeout;
    unsigned timeout_argument;
} repeatable_calls[] = {
    {"epoll_wait epoll_pwait", MILLISECONDS, 3},
    {"epoll_pwait2 semtimedop", TIMESPEC, 3},
    {"rt_sigtimedwait", TIMESPEC, 2},
    {"io_getevents", TIMESPEC, 4},
    {"semop", NO_TIMEOUT, 0},
    {"accept accept4 read readv recvfrom recvmsg write writev sendto sendmsg", SOCKET_OPTION, 0},
};

bool call_was_interrupted(const struct blocked_call *call, int64_t result)
{
    return call->number != NOT_IN_A_SYSCALL &&
           (result == -EINTR || (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE));
}

static bool has_timeout(const struct repeatable_call *kind, const struct blocked_call *call)
{
    uint64_t argument = call->arguments[kind->timeout_argument];
    return kind->timeout == SOCKET_OPTION || (kind->timeout == TIMESPEC && argument) ||
           (kind->timeout == MILLISECONDS && (int32_t)argument >= 0);
}

bool call_should_restart(const struct arch *arch, const struct blocked_call *call, int64_t result,
                         bool just_begun)
{
    if (result != -EINTR)
        return false;
    struct str name = arch_syscall_name(arch, call->number);
    for (size_t i = 0; i < ARRAY_SIZE(repeatable_calls); i++)
        if (str_is_one_of(name, repeatable_calls[i].names))
            return just_begun || !has_timeout(&repeatable_calls[i], call);
    return false;
}
