#include "profile/wait_names.h"

#include <strings.h>

#include "base/alloc.h"

/* The starts of names, or whole names where a space follows. */
#define NAMES(...)        \
    (const char *const[]) \
    {                     \
        __VA_ARGS__, NULL \
    }

/* Servers export these, so a stripped one has them too. */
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
bool function_takes_a_lock(struct str function)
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
bool function_awaits_work(struct str function)
{
    return is_among(function, awaiting_work) || str_contains(function, STR("Condvar::wait"));
}

bool function_is_at_work(struct str function)
{
    return is_among(function, at_work);
}
