/* The system call gives a first verdict, and the functions on the stack may overturn it: a database
 * waits for a row's lock in the same call as for its next client. */
#include "record/idle.h"

#include <strings.h>

/* How many of the innermost functions tell the kind of a wait. */
enum { WAITING_FRAMES = 8 };

/* The starts of names, or whole names where a space follows. */
#define NAMES(...)        \
    (const char *const[]) \
    {                     \
        __VA_ARGS__, NULL \
    }

/* Whatever a thread waits for below one of these, it has work in hand. Servers export them, so a
 * stripped one has them too. */
static const char *const *const at_work = NAMES(
    /* MariaDB and MySQL */
    "dispatch_command ", "mysql_execute_command ", "MDL_wait::", "Log_event::apply_event ",
    "Rows_log_event::do_apply_event ",
    /* PostgreSQL */
    "ProcSleep ", "PortalRun", "standard_Executor", "CommitTransactionCommand ", "SyncRepWait",
    "ProcWaitForSignal ", "ConditionVariable", "secure_write ", "vacuum ", "CreateCheckPoint ",
    "ResolveRecoveryConflict",
    /* Redis and Valkey */
    "processCommand", "processInputBuffer ", "processEventsWhileBlocked ",
    /* PHP, when only its native frames are read, and Apache */
    "php_execute_script", "zend_execute ", "ap_process_async_request ",
    /* Clients that wait for an answer, and results that another thread owes */
    "getaddrinfo ", "curl_easy_perform ", "curl_multi_", "PQgetResult ",
    "std::__future_base::", "std::__atomic_futex_unsigned", "std::sync::barrier::");

/* These wait for work in a call that otherwise means being held up. */
static const char *const *const awaiting_work = NAMES(
    /* Condition variables and channels */
    "pthread_cond_", "__pthread_cond_", "___pthread_cond_", "cnd_wait ", "cnd_timedwait ",
    "g_cond_wait", "std::sync::mpmc::Receiver", "std::sync::mpsc::Receiver",
    /* Schedulers with nothing to run */
    "runtime.findRunnable ", "runtime.findrunnable ", "runtime.stopm ", "runtime.sysmon ",
    "runtime.templateThread ", "runtime.notetsleepg ",
    "tokio::runtime::scheduler::multi_thread::park", "rayon_core::sleep::", "WorkerThread::run ",
    /* Servers that wait for a client, or for its next request */
    "handle_connections_sockets ", "Mysqld_socket_listener::listen", "do_command ",
    "fcgi_accept_request ");

static const char event_calls[] =
    "epoll_wait epoll_pwait epoll_pwait2 accept accept4 pause rt_sigsuspend rt_sigtimedwait "
    "io_getevents io_pgetevents io_uring_enter";
static const char waiting_calls[] =
    "futex poll ppoll select pselect6 read recvfrom nanosleep clock_nanosleep restart_syscall";

static bool is_among(struct str function, const char *const *names)
{
    for (; *names; names++) {
        if (**names != function.data[0])
            continue;
        struct str name = str_of(*names);
        if (str_ends_with(name, STR(" ")) ? str_equal(function, str_take(name, name.size - 1))
                                          : str_starts_with(function, name))
            return true;
    }
    return false;
}

static bool is_lower(char letter)
{
    return letter >= 'a' && letter <= 'z';
}

/* Whether `word` is a whole word of the name, as "lock" is of "row_lock_wait" and "LockBuffer",
 * but not of "clock_gettime". */
static bool has_word(struct str name, struct str word)
{
    for (size_t i = 0, end = word.size; end <= name.size; i++, end++)
        if ((name.data[i] | ('a' - 'A')) == word.data[0] &&
            (i == 0 || !is_lower(name.data[i]) ||
             !is_lower((char)(name.data[i - 1] | ('a' - 'A')))) &&
            (end == name.size || !is_lower(name.data[end])) &&
            strncasecmp(name.data + i, word.data, word.size) == 0)
            return true;
    return false;
}

/* Programs build locks of their own from condition variables, and mostly name them so. A template's
 * arguments say nothing: every C++ wait on a condition has a `unique_lock` among them. */
static bool takes_a_lock(struct str function)
{
    static const struct str words[] = {
        STR_INIT("lock"),   STR_INIT("rdlock"),  STR_INIT("wrlock"),
        STR_INIT("rwlock"), STR_INIT("acquire"), STR_INIT("semaphore"),
        STR_INIT("join"),   STR_INIT("barrier"), STR_INIT("gil")};
    struct str name = str_next(&function, '<');
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (has_word(name, words[i]))
            return true;
    return false;
}

/* Rust's condition variable has moved between modules, and other libraries have their own. */
static bool awaits_work(struct str function)
{
    return is_among(function, awaiting_work) || str_contains(function, STR("Condvar::wait"));
}

/* Whether the call alone suggests a wait for work. Clients wait for an answer in a poll of one
 * descriptor, or of two, where the second wakes them or brings errors. A select of none is a sleep,
 * and only a supervisor waits for any of its children. */
static bool is_event_wait(struct str call, const uint64_t *arguments)
{
    if (str_is_one_of(call, "poll ppoll"))
        return (unsigned)arguments[1] > 2;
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
        if (is_among(frame->function, at_work) ||
            (may_be_lock && depth++ < WAITING_FRAMES && takes_a_lock(frame->function)))
            return false;
        idle = idle || awaits_work(frame->function);
    }
    return idle;
}
