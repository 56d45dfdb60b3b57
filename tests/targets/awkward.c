/* Processes in awkward positions for a stack dump.
 *
 *   awkward SCENARIO    (prints "ready" when in position, ends after 120 s)
 *
 * Chains are innermost first; libc frames are left out.
 *   epoll          epoll_parked < main; SIGUSR1 prints "eintr N", the number of
 *                  times epoll_wait failed with EINTR (SIGUSR1 itself adds none)
 *   signal         handler_parked < on_signal < (signal frame) < interrupted_spin
 *                  < main; the handler runs on an alternate stack, and the
 *                  interrupted address is the first byte of interrupted_spin
 *   zombie-leader  worker_parked < worker; the main thread has exited
 *   vfork          vfork_parked < main (state D), and worker_parked < worker
 *   churn          churn_loop < main, and now and then churn_brief
 *   deep           deep_parked < deep_recurse (20,000 times) < main
 *   deadlock       lock_a_then_b, lock_b_then_a, and main_parked < main
 *   signals        signals_parked < main; a child queues real-time signals until the
 *                  file "enough" appears; prints "sent N received M", then exits
 *   names          named_parked in five oddly named threads, main_parked < main
 *   vdso           (mostly the vDSO) < vdso_spin < main
 *   noreturn       noreturn_parked < ends_in_call < main; the return address is
 *                  the first byte past ends_in_call
 */
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "target.h"

enum { DEPTH = 20000 };

static atomic_long received;
static pthread_barrier_t barrier;
static pthread_mutex_t mutex_a = PTHREAD_MUTEX_INITIALIZER, mutex_b = PTHREAD_MUTEX_INITIALIZER;

/* Gives the other threads time to block first. */
static void ready_soon(void)
{
    usleep(100000);
    ready();
}

FRAME void main_parked(void)
{
    ready_soon();
    PARK();
}
FRAME void worker_parked(void)
{
    ready_soon();
    PARK();
}
FRAME void *worker(void *arg)
{
    worker_parked();
    KEEP_FRAME();
    return arg;
}

FRAME void epoll_parked(void)
{
    sigset_t usr1;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, NULL);
    int signals = signalfd(-1, &usr1, 0), poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    need(epoll_ctl(poller, EPOLL_CTL_ADD, signals, &event) == 0, "epoll_ctl");
    ready();
    for (long interrupted = 0; forever;) {
        struct signalfd_siginfo info;
        if (epoll_wait(poller, &event, 1, -1) < 0)
            interrupted += errno == EINTR;
        else if (read(signals, &info, sizeof info) > 0)
            dprintf(STDOUT_FILENO, "eintr %ld\n", interrupted);
    }
}

FRAME void handler_parked(void)
{
    ready();
    PARK();
}
FRAME void on_signal(int number)
{
    (void)number;
    handler_parked();
    KEEP_FRAME();
}
FRAME void interrupted_spin(void)
{
    for (;;) {
    }
}

/* The timer counts CPU time, so it fires during the spin however loaded the machine is. */
static void arm_signal(void)
{
    static char memory[1 << 16];
    stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    struct itimerval timer = {.it_value.tv_usec = 20000};
    need(sigaltstack(&stack, NULL) == 0, "sigaltstack");
    sigaction(SIGVTALRM, &action, NULL);
    setitimer(ITIMER_VIRTUAL, &timer, NULL);
}

/* The child neither execs nor exits, and dies with its parent. */
FRAME void vfork_parked(void)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (vfork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sleep(LIFETIME_S);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    KEEP_FRAME();
}

FRAME void *churn_brief(void *arg)
{
    usleep(100);
    return arg;
}

FRAME void churn_loop(void)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        threads[i] = spawn(churn_brief, NULL);
    ready();
    for (int i = 0; forever; i = (i + 1) % 8) {
        pthread_join(threads[i], NULL);
        threads[i] = spawn(churn_brief, NULL);
    }
}

FRAME void deep_parked(void)
{
    ready();
    PARK();
}

FRAME void deep_recurse(int left)
{
    if (left > 1)
        deep_recurse(left - 1);
    else
        deep_parked();
    KEEP_FRAME();
}

INLINED void lock_both(pthread_mutex_t *x, pthread_mutex_t *y)
{
    pthread_mutex_lock(x);
    pthread_barrier_wait(&barrier);
    pthread_mutex_lock(y);
}

FRAME void *lock_a_then_b(void *arg)
{
    lock_both(&mutex_a, &mutex_b);
    return arg;
}
FRAME void *lock_b_then_a(void *arg)
{
    lock_both(&mutex_b, &mutex_a);
    return arg;
}

static void count_signal(int number)
{
    (void)number;
    received++;
}

static void send_signals(pid_t parent, long *sent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (access("enough", F_OK) != 0) {
        if (sigqueue(parent, SIGRTMIN, (union sigval){0}) == 0)
            ++*sent;
        else
            need(errno == EAGAIN, "sigqueue");
        if (*sent % 4 == 0)
            usleep(50);
    }
    _exit(0);
}

/* Pending signals are delivered before waitpid returns, so the count is final. */
FRAME void signals_parked(void)
{
    long *sent =
        mmap(NULL, sizeof *sent, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    need(sent != MAP_FAILED, "mmap");
    struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
    sigaction(SIGRTMIN, &action, NULL);
    pid_t parent = getpid(), child = fork();
    need(child >= 0, "fork");
    if (child == 0)
        send_signals(parent, sent);
    ready();
    int status;
    need(waitpid(child, &status, 0) == child && status == 0, "sender");
    printf("sent %ld received %ld\n", *sent, (long)received);
    exit(received != *sent);
}

FRAME void *named_parked(void *name)
{
    prctl(PR_SET_NAME, name);
    PARK();
    return NULL;
}

FRAME void vdso_spin(void)
{
    struct timespec now;
    ready();
    while (forever)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

FRAME __attribute__((noreturn)) void noreturn_parked(void)
{
    ready();
    for (;;)
        pause();
}
FRAME void ends_in_call(void)
{
    noreturn_parked();
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    become_target();

    if (!strcmp(scenario, "epoll")) {
        epoll_parked();
    } else if (!strcmp(scenario, "signal")) {
        arm_signal();
        interrupted_spin();
    } else if (!strcmp(scenario, "zombie-leader")) {
        spawn(worker, NULL);
        pthread_exit(NULL);
    } else if (!strcmp(scenario, "vfork")) {
        spawn(worker, NULL);
        vfork_parked();
    } else if (!strcmp(scenario, "churn")) {
        churn_loop();
    } else if (!strcmp(scenario, "deep")) {
        deep_recurse(DEPTH);
    } else if (!strcmp(scenario, "deadlock")) {
        pthread_barrier_init(&barrier, NULL, 2);
        spawn(lock_a_then_b, NULL);
        spawn(lock_b_then_a, NULL);
        main_parked();
    } else if (!strcmp(scenario, "signals")) {
        signals_parked();
    } else if (!strcmp(scenario, "names")) {
        static char *names[] = {"two words", "a) R (b", "say \"hi\" it's", "line\nbreak",
                                "semi;back\\"};
        for (size_t i = 0; i < sizeof names / sizeof *names; i++)
            spawn(named_parked, names[i]);
        main_parked();
    } else if (!strcmp(scenario, "vdso")) {
        vdso_spin();
    } else if (!strcmp(scenario, "noreturn")) {
        ends_in_call();
    } else {
        fprintf(stderr, "usage: awkward SCENARIO (listed at the top of awkward.c)\n");
        return 2;
    }
    return 0;
}
