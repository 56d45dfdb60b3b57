/* Saving a run takes malloc() and tables that are whole, so it can't be done at just any
 * instruction. It is done at the first of these moments:
 *
 *   - at once, if the signal interrupted a system call that was waiting, or came from the program;
 *   - when PHP's VM next checks for interrupts, which it does in every loop and call;
 *   - if a long builtin keeps the VM from that, when a timer's repeat of the signal finds the
 *     thread outside both malloc's library and this extension.
 *
 * Should saving crash or hang all the same, the process still ends by its own signal. */
#include "signals.h"

#include "base/clock.h"
#include "base/compat.h"
#include "base/interrupted.h"

#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    REPEAT_NS = 10 * 1000 * 1000,
    /* After this long, any moment will do. */
    MAX_WAIT_NS = NS_PER_S,
    MAX_SAVE_SECONDS = 20,
};

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int failure_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGALRM};

static volatile struct {
    last_act *act;
    bool is_held;
    pid_t pid;
    pthread_t thread;
    /* The first signal that came, or 0, and when, on CLOCK_MONOTONIC. */
    int pending;
    int64_t pending_since_ns;
} state;

static void (*next_interrupt)(zend_execute_data *frame);

static void unblock(int signal)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
}

static ZEND_NORETURN void die_of(int signal)
{
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    unblock(signal);
    raise(signal);
    _exit(128 + signal);
}

/* Calls `end`, which must end the process, after the act, or as soon as the act fails. */
static void act_and_end(int signal, void (*end)(int))
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    state.is_held = true;
    for (size_t i = 0; i < sizeof failure_signals / sizeof *failure_signals; i++) {
        sigaction(failure_signals[i], &(struct sigaction){.sa_handler = end}, NULL);
        unblock(failure_signals[i]);
    }
    alarm(MAX_SAVE_SECONDS);
    /* A fatal error must not jump back into the program. */
    zend_try
    {
        state.act(signal);
    }
    zend_end_try();
    end(0);
}

static void die_of_pending(int failure)
{
    (void)failure;
    die_of(state.pending);
}

static void act_if_pending(void)
{
    if (state.pending && state.act && !state.is_held && state.pid == getpid() &&
        pthread_equal(state.thread, pthread_self()))
        act_and_end(state.pending, die_of_pending);
}

static void on_vm_interrupt(zend_execute_data *frame)
{
    act_if_pending();
    if (next_interrupt)
        next_interrupt(frame);
}

/* Makes the system calls itself, because libc's timer_create() may allocate. */
static bool start_repeating(int signal)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    struct itimerspec times = {.it_value.tv_nsec = REPEAT_NS, .it_interval.tv_nsec = REPEAT_NS};
    int timer;
    return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) == 0 &&
           syscall(SYS_timer_settime, timer, 0, &times, NULL) == 0;
}

static bool is_good_moment(const siginfo_t *info, const void *context)
{
    bool is_own =
        info && (info->si_code == SI_USER || info->si_code == SI_TKILL) && info->si_pid == getpid();
    if (interrupted_a_wait(context) || (is_own && interrupted_a_system_call(context)))
        return true;
    int64_t waited_ns = clock_ns(CLOCK_MONOTONIC) - state.pending_since_ns;
    return waited_ns >= MAX_WAIT_NS || (waited_ns >= REPEAT_NS && !interrupted_own_work(context));
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    /* A child that is on its way to exec() has no run of its own. */
    if (!state.act || state.pid != getpid())
        die_of(signal);
    if (!pthread_equal(state.thread, pthread_self())) {
        pthread_kill(state.thread, signal);
        return;
    }
    int saved_errno = errno;
    bool is_first = !state.pending;
    if (is_first) {
        state.pending_since_ns = clock_ns(CLOCK_MONOTONIC);
        state.pending = signal;
    }
    if (is_good_moment(info, context) || (is_first && !start_repeating(signal)))
        act_if_pending();
    /* JIT code goes wrong only when it resumes, and this interrupt ends the process. */
    compat_interrupt_vm();
    errno = saved_errno;
}

/* Goes through PHP, which keeps a table of handlers of its own, and delays them while opcache
 * changes shared memory. */
static void replace_handlers(void *from, struct sigaction to)
{
    /* PHP unblocks a signal whenever it sets a handler, which would deliver one that the program
     * holds back. */
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++) {
        struct sigaction now;
        zend_sigaction(ending_signals[i], NULL, &now);
        if ((void *)now.sa_handler == from && !sigismember(&blocked, ending_signals[i]))
            zend_sigaction(ending_signals[i], &to, NULL);
    }
}

#if COMPAT_HAS_HARD_TIMEOUT
/* If a builtin is still running `hard_timeout` seconds after max_execution_time, PHP's handler of
 * SIGPROF calls _exit(). PHP sets that handler anew as it starts the second timer, so the only way
 * to come before it is to start that timer in PHP's place. */
static void (*next_on_timeout)(int seconds);
static void (*php_timeout_handler)(int signal);
static zend_long hard_timeout;

static void give_back_hard_timeout(void)
{
    if (hard_timeout)
        EG(hard_timeout) = hard_timeout;
    hard_timeout = 0;
}

static void die_of_timeout(int failure)
{
    (void)failure;
    php_timeout_handler(SIGPROF);
}

static void on_hard_timeout(int signal)
{
    give_back_hard_timeout();
    if (compat_has_timed_out() && state.act && !state.is_held)
        act_and_end(0, die_of_timeout);
    php_timeout_handler(signal);
}

static void on_timeout(int seconds)
{
    if (next_on_timeout)
        next_on_timeout(seconds);
    give_back_hard_timeout();
    struct sigaction now;
    zend_sigaction(SIGPROF, NULL, &now);
    if (!state.act || EG(hard_timeout) <= 0 || now.sa_handler == on_hard_timeout)
        return;
    php_timeout_handler = now.sa_handler;
    hard_timeout = EG(hard_timeout);
    EG(hard_timeout) = 0;
    zend_sigaction(SIGPROF, &(struct sigaction){.sa_handler = on_hard_timeout}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = hard_timeout}, NULL);
}

static void hook_timeout(bool is_on)
{
    if (is_on)
        next_on_timeout = zend_on_timeout;
    zend_on_timeout = is_on ? on_timeout : next_on_timeout;
}
#else
#define give_back_hard_timeout() ((void)0)
#define hook_timeout(is_on) ((void)0)
#endif

void signals_startup(void)
{
    next_interrupt = zend_interrupt_function;
    zend_interrupt_function = on_vm_interrupt;
    hook_timeout(true);
}

void signals_shutdown(void)
{
    /* PHP also shuts down a module that refused to start. */
    if (zend_interrupt_function != on_vm_interrupt)
        return;
    zend_interrupt_function = next_interrupt;
    hook_timeout(false);
}

void signals_catch(last_act *act)
{
    /* The kernel drops the signals that a container's first process has no handler for. */
    pid_t pid = getpid();
    if (!compat_owns_process() || pid == 1)
        return;
    interrupted_prepare();
    if (state.pid != pid)
        state.pending = 0;
    state.pid = pid;
    state.thread = pthread_self();
    state.act = act;
    replace_handlers(SIG_DFL,
                     (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO});
    state.is_held = false;
    act_if_pending();
}

void signals_hold(void)
{
    if (compat_owns_process())
        state.is_held = true;
}

void signals_release(void)
{
    if (!compat_owns_process() || !state.act)
        return;
    state.act = NULL;
    if (state.pending && state.pid == getpid())
        die_of(state.pending);
    replace_handlers(on_signal, (struct sigaction){.sa_handler = SIG_DFL});
    give_back_hard_timeout();
}
