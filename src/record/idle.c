#include "record/idle.h"

enum { LOCKING_FRAMES = 5 };

static const char waits_for_work[] =
    "epoll_wait epoll_pwait epoll_pwait2 poll ppoll select pselect6 pause accept accept4 nanosleep "
    "clock_nanosleep rt_sigsuspend rt_sigtimedwait wait4 waitid restart_syscall io_getevents "
    "io_uring_enter";

static bool waits_for_a_lock(const struct thread_stack *stack)
{
    for (size_t i = stack->kernel.count;
         i < stack->frames.count && i < stack->kernel.count + LOCKING_FRAMES; i++) {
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
    if (php_stack_was_read(&stack->php))
        return stack->php.state == PHP_IDLE && !stack->running;
    if (stack->running)
        return false;
    struct str call = arch_syscall_name(address_space_arch(stack->space), stack->call.number);
    if (str_equal(call, STR("futex")))
        return !waits_for_a_lock(stack);
    return str_is_one_of(call, waits_for_work);
}
