#include "record/idle.h"

#include <sys/syscall.h>

enum { LOCKING_FRAMES = 5 };

static const long waits_for_work[] = {
#ifdef SYS_epoll_wait /* newer architectures have only the successors of these */
    SYS_epoll_wait,   SYS_poll,           SYS_select,          SYS_pause,
#endif
#ifdef SYS_epoll_pwait2
    SYS_epoll_pwait2,
#endif
    SYS_epoll_pwait,  SYS_ppoll,          SYS_pselect6,        SYS_accept,
    SYS_accept4,      SYS_nanosleep,      SYS_clock_nanosleep, SYS_rt_sigsuspend,
    SYS_wait4,        SYS_waitid,         SYS_rt_sigtimedwait, SYS_restart_syscall,
    SYS_io_getevents, SYS_io_uring_enter,
};

static bool waits_for_a_lock(const struct thread_stack *stack)
{
    for (size_t i = 0; i < stack->frames.count && i < LOCKING_FRAMES; i++) {
        struct str function = stack->frames.items[i].function;
        if (str_starts_with(function, STR("pthread_cond_")))
            return false;
        if (str_contains(function, STR("lll_lock")) ||
            str_starts_with(function, STR("pthread_mutex_")) ||
            str_starts_with(function, STR("pthread_rwlock_")))
            return true;
    }
    return false;
}

bool thread_stack_is_idle(const struct thread_stack *stack)
{
    if (stack->php)
        return stack->php_stack.state == PHP_IDLE && !stack->running;
    if (stack->running)
        return false;
    if (stack->call.number == SYS_futex)
        return !waits_for_a_lock(stack);
    for (size_t i = 0; i < ARRAY_SIZE(waits_for_work); i++)
        if (stack->call.number == waits_for_work[i])
            return true;
    return false;
}
