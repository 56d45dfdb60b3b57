/* The system call gives a first verdict, and the functions on the stack may overturn it. */
#include "record/idle.h"

#include "profile/wait_names.h"

static const char event_calls[] =
    "epoll_wait epoll_pwait epoll_pwait2 accept accept4 pause rt_sigsuspend rt_sigtimedwait "
    "io_getevents io_pgetevents io_uring_enter";
static const char waiting_calls[] =
    "futex poll ppoll select pselect6 read recvfrom nanosleep clock_nanosleep restart_syscall";

/* Where the kernel has no pause, libc polls nothing for ever. */
static bool is_pause(struct str call, const uint64_t *arguments)
{
    return str_equal(call, STR("ppoll")) && !arguments[1] && !arguments[2];
}

/* Whether the call alone suggests a wait for work. Clients wait for an answer in a poll of one
 * descriptor, or of two, where the second wakes them or brings errors. A select of none is a sleep,
 * and only a supervisor waits for any of its children. */
static bool is_event_wait(struct str call, const uint64_t *arguments)
{
    if (str_is_one_of(call, "poll ppoll"))
        return (unsigned)arguments[1] > 2 || is_pause(call, arguments);
    if (str_is_one_of(call, "select pselect6"))
        return (int)arguments[0] > 0 && arguments[1];
    if (str_equal(call, STR("wait4")))
        return (pid_t)arguments[0] <= 0;
    if (str_equal(call, STR("waitid")))
        return (int)arguments[0] == 0; /* P_ALL */
    return str_is_one_of(call, event_calls);
}

/* After a stop, a poll goes on as restart_syscall, with its arguments still in place. */
static struct str call_of(const struct thread_stack *stack)
{
    struct str call = arch_syscall_name(address_space_arch(stack->space), stack->call.number);
    if (!str_equal(call, STR("restart_syscall")))
        return call;
    vector_each (frame, &stack->frames)
        if (frame->kind == FRAME_NATIVE && !frame->inlined &&
            str_is_one_of(frame->function, "poll __poll"))
            return STR("poll");
    return call;
}

bool thread_stack_is_idle(const struct thread_stack *stack)
{
    if (stack->running)
        return false;
    if (php_stack_was_read(&stack->php))
        return stack->php.state == PHP_IDLE;
    struct str call = call_of(stack);
    bool idle = is_event_wait(call, stack->call.arguments);
    if (!idle && !str_is_one_of(call, waiting_calls))
        return false;

    bool may_be_lock = !idle;
    size_t depth = 0;
    vector_each (frame, &stack->frames) {
        /* The sleep command has no work to be held up in. */
        idle = idle || str_ends_with(frame->module, STR("/bin/sleep"));
        if (frame->kind != FRAME_NATIVE || frame->inlined || frame->function.size == 0)
            continue;
        if (function_is_at_work(frame->function) ||
            (may_be_lock && depth++ < WAITING_FRAMES && function_takes_a_lock(frame->function)))
            return false;
        idle = idle || function_awaits_work(frame->function);
    }
    return idle;
}
