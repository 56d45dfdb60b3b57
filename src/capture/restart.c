#include "capture/restart.h"

#include <errno.h>
#include <sys/syscall.h>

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
    long number;
    enum timeout timeout;
    unsigned timeout_argument;
} repeatable_calls[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, MILLISECONDS, 3},
#endif
#ifdef SYS_epoll_pwait2
    {SYS_epoll_pwait2, TIMESPEC, 3},
#endif
    {SYS_epoll_pwait, MILLISECONDS, 3}, {SYS_rt_sigtimedwait, TIMESPEC, 2},
    {SYS_semop, NO_TIMEOUT, 0},         {SYS_semtimedop, TIMESPEC, 3},
    {SYS_io_getevents, TIMESPEC, 4},    {SYS_accept, SOCKET_OPTION, 0},
    {SYS_accept4, SOCKET_OPTION, 0},    {SYS_read, SOCKET_OPTION, 0},
    {SYS_readv, SOCKET_OPTION, 0},      {SYS_recvfrom, SOCKET_OPTION, 0},
    {SYS_recvmsg, SOCKET_OPTION, 0},    {SYS_write, SOCKET_OPTION, 0},
    {SYS_writev, SOCKET_OPTION, 0},     {SYS_sendto, SOCKET_OPTION, 0},
    {SYS_sendmsg, SOCKET_OPTION, 0},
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

bool call_should_restart(const struct blocked_call *call, int64_t result, bool just_begun)
{
    if (result != -EINTR)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(repeatable_calls); i++)
        if (repeatable_calls[i].number == call->number)
            return just_begun || !has_timeout(&repeatable_calls[i], call);
    return false;
}
