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

static bool waits_for_a_lock(const struct sighting *sighting)
{
    for (size_t i = 0; i < sighting->frames.count && i < LOCKING_FRAMES; i++) {
        struct str function = sighting->frames.items[i].function;
        if (str_starts_with(function, STR("pthread_cond_")))
            return false;
        if (str_contains(function, STR("lll_lock")) ||
            str_starts_with(function, STR("pthread_mutex_")) ||
            str_starts_with(function, STR("pthread_rwlock_")))
            return true;
    }
    return false;
}

bool sighting_is_idle(const struct sighting *sighting)
{
    if (sighting->php)
        return sighting->php_stack.state == PHP_IDLE && !sighting->running;
    if (sighting->running)
        return false;
    if (sighting->call.number == SYS_futex)
        return !waits_for_a_lock(sighting);
    for (size_t i = 0; i < ARRAY_SIZE(waits_for_work); i++)
        if (sighting->call.number == waits_for_work[i])
            return true;
    return false;
}
