/* Processes that a careless sampler would harm or misread.
 *
 *   restless SCENARIO    (prints "ready" when in position; SIGUSR1 prints "count N")
 *
 *   tick         wakes from epoll_wait every 200 µs or so; counts EINTRs
 *   timed        waits in epoll_wait with a long timeout; counts EINTRs, also on its stack
 *   deep-timed   the same, under a frame of 2 MiB
 *   spin         spinner < main beside two threads in sleeper; counts its laps
 *   crowd        eight threads are in spinner < crowd_member
 *   dormitory    a hundred threads are in sleeper; on SIGUSR1, one more moves to second_sleep
 *   alternate    naps under left_inner < left and under right_inner < right, by turns
 *   periodic     spends the first quarter of every 10 ms in quarter, and the rest in rest
 *   deep-spin    spinner < plunge (20,000 times) < main
 *   handler-spin spinner < in_handler < (signal frame) < raise_it < main, on an alternate stack
 *   coroutine    as handler-spin, but both stacks lie in one large heap, and it was deep at first
 *   relay        has one thread in runner, which hands over to a new one every 30 ms
 *   take-over    on SIGUSR1, its second thread execs the scenario spin
 *   exec         execs itself over and over, from its main thread and from another by turns
 *   fork         forks children that exit with 7; counts those that do
 *   brood        every 50 ms, has a new child in hatchling
 *   stuck        forty threads are in state D, and one is in sleeper
 *   traced       is traced by its own child
 *   secretive    is not dumpable
 *   escape       has a terminal's escape codes in its thread's name
 */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#include "target.h"

enum { DEPTH = 20000, CROWD = 8, DORMITORY = 100, STUCK_THREADS = 40, PERIOD_US = 10000 };

static volatile long count;

/* Gives a frame a size that its instructions don't tell, so that unwinding needs the register. */
#if defined WITH_FRAME_POINTERS && defined __x86_64__
#define NEED_FRAME_POINTER() __asm__ volatile("" : : "r"(__builtin_alloca(forever)))
#else
#define NEED_FRAME_POINTER()
#endif

static void *report_on_request(void *unused)
{
    sigset_t usr1;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    while (forever)
        if (sigwaitinfo(&usr1, NULL) > 0)
            dprintf(STDOUT_FILENO, "count %ld\n", count);
    return unused;
}

/* A thread of its own answers SIGUSR1, so that asking for the count interrupts no other. */
static void start_reporter(void)
{
    sigset_t usr1;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, NULL);
    spawn(report_on_request, NULL);
}

static long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

FRAME void tick(void)
{
    int poller = epoll_create1(0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
    struct epoll_event event = {.events = EPOLLIN};
    need(epoll_ctl(poller, EPOLL_CTL_ADD, timer, &event) == 0, "epoll_ctl");
    start_reporter();
    ready();
    while (forever) {
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 200000}, NULL);
        count += epoll_wait(poller, &event, 1, 1000) < 0;
        for (long start = now_us(); now_us() < start + 20;)
            continue;
    }
}

FRAME void timed(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event;
    NEED_FRAME_POINTER();
    start_reporter();
    ready();
    for (volatile long on_stack = 0; forever; count = on_stack)
        on_stack += epoll_wait(poller, &event, 1, LIFETIME_S * 1000) < 0;
}

FRAME void deep_timed(void)
{
    char room[2 << 20];
    timed();
    __asm__ volatile("" : : "r"(room) : "memory");
}

FRAME void spinner(void)
{
    while (forever)
        count++;
}

FRAME void *sleeper(void *unused)
{
    NEED_FRAME_POINTER();
    PARK();
    return unused;
}

FRAME void spin(void)
{
    start_reporter();
    spawn(sleeper, NULL);
    spawn(sleeper, NULL);
    ready();
    spinner();
    KEEP_FRAME();
}

#define CALLER(name, call) \
    FRAME void name(void)  \
    {                      \
        call;              \
        KEEP_FRAME();      \
    }

FRAME void *crowd_member(void *arrivals)
{
    __atomic_fetch_add((int *)arrivals, 1, __ATOMIC_RELAXED);
    spinner();
    return arrivals;
}

FRAME void crowd(void)
{
    static int arrivals;
    for (int i = 0; i < CROWD; i++)
        spawn(crowd_member, &arrivals);
    while (__atomic_load_n(&arrivals, __ATOMIC_RELAXED) < CROWD)
        usleep(1000);
    ready();
    PARK();
}

CALLER(second_sleep, sleeper(NULL))

static void *move_on_request(void *signals)
{
    while (sigwaitinfo(signals, NULL) < 0)
        continue;
    second_sleep();
    return NULL;
}

FRAME void dormitory(void)
{
    static sigset_t usr1;
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, NULL);
    for (int i = 0; i < DORMITORY; i++)
        spawn(sleeper, NULL);
    spawn(move_on_request, &usr1);
    ready();
    PARK();
}

CALLER(left_inner, usleep(1))
CALLER(left, left_inner())
CALLER(right_inner, usleep(1))
CALLER(right, right_inner())

FRAME void alternate(void)
{
    prctl(PR_SET_TIMERSLACK, 10000);
    ready();
    while (forever) {
        left();
        right();
    }
}

FRAME void quarter(void)
{
    while (now_us() % PERIOD_US < PERIOD_US / 4)
        continue;
}

FRAME void rest(void)
{
    while (now_us() % PERIOD_US >= PERIOD_US / 4)
        continue;
}

FRAME void periodic(void)
{
    ready();
    while (forever) {
        quarter();
        rest();
    }
}

FRAME void plunge(int levels)
{
    if (levels > 1) {
        plunge(levels - 1);
    } else {
        ready();
        spinner();
    }
    KEEP_FRAME();
}

CALLER(deep_spin, plunge(DEPTH))

FRAME void in_handler(int number)
{
    (void)number;
    ready();
    spinner();
    KEEP_FRAME();
}

FRAME void raise_it(void)
{
    static char memory[1 << 16];
    need(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL) == 0, "stack");
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR2);
    KEEP_FRAME();
}

FRAME void dive(int levels)
{
    if (levels > 1) {
        dive(levels - 1);
    } else {
        ready();
        while (access("enough", F_OK) != 0)
            continue;
    }
    KEEP_FRAME();
}

CALLER(in_coroutine, (dive(DEPTH), raise(SIGUSR2)))

FRAME void coroutine(void)
{
    enum { MIB = 1 << 20 };
    static char heap[64 * MIB];
    static ucontext_t context;
    need(sigaltstack(&(stack_t){.ss_sp = heap, .ss_size = MIB}, NULL) == 0, "stack");
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = heap + sizeof heap / 2, .ss_size = MIB};
    makecontext(&context, in_coroutine, 0);
    setcontext(&context);
}

FRAME void *runner(void *unused)
{
    usleep(30000);
    pthread_detach(spawn(runner, NULL));
    return unused;
}

CALLER(relay, (spawn(runner, NULL), ready(), sleeper(NULL)))

static void *exec_on_request(void *signals)
{
    while (sigwaitinfo(signals, NULL) < 0)
        continue;
    execl("/proc/thread-self/exe", "restless", "spin", NULL);
    return NULL;
}

FRAME void take_over(void)
{
    static sigset_t usr1;
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, NULL);
    spawn(exec_on_request, &usr1);
    ready();
    PARK();
}

static void *exec_again(void *unused)
{
    execl("/proc/thread-self/exe", "restless", "exec", NULL);
    need(false, "exec");
    return unused;
}

/* Ends with status 0 once the file "enough" appears. */
FRAME void exec_forever(void)
{
    const char *before = getenv("EXECS");
    long execs = before ? strtol(before, NULL, 10) : 0;
    if (execs == 0)
        ready();
    if (access("enough", F_OK) == 0) {
        dprintf(STDOUT_FILENO, "count %ld\n", execs);
        return;
    }
    char after[24];
    snprintf(after, sizeof after, "%ld", execs + 1);
    setenv("EXECS", after, 1);
    spawn(sleeper, NULL);
    if (execs % 2)
        exec_again(NULL);
    spawn(exec_again, NULL);
    spinner();
}

FRAME void fork_forever(void)
{
    start_reporter();
    for (ready(); forever; count++) {
        int status;
        pid_t child = fork();
        if (child == 0)
            _exit(7);
        need(waitpid(child, &status, 0) == child && status == 7 << 8, "child");
    }
}

CALLER(hatchling, usleep(50000))

FRAME void brood(void)
{
    for (ready(); forever; wait(NULL)) {
        if (fork() == 0) {
            become_target();
            hatchling();
            _exit(0);
        }
    }
}

FRAME void *in_vfork(void *unused)
{
    // NOLINTBEGIN(*vfork*,*Vfork*): a child that lingers is what puts its parent in state D
    if (vfork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
        sleep(LIFETIME_S);
        _exit(0);
    }
    // NOLINTEND(*vfork*,*Vfork*)
    KEEP_FRAME();
    return unused;
}

FRAME void stuck(void)
{
    for (int i = 0; i < STUCK_THREADS; i++)
        spawn(in_vfork, NULL);
    while (count < STUCK_THREADS)
        usleep(1000);
    ready();
    sleeper(NULL);
    KEEP_FRAME();
}

FRAME void traced(void)
{
    if (fork() == 0) {
        prctl(PR_SET_NAME, "debugger");
        need(ptrace(PTRACE_SEIZE, getppid(), 0, 0) == 0, "ptrace");
        become_target();
        ready();
    }
    PARK();
}

CALLER(secretive, (prctl(PR_SET_DUMPABLE, 0), ready(), sleeper(NULL)))
CALLER(escape, (prctl(PR_SET_NAME, "\033[2J\a\x9b"), ready(), sleeper(NULL)))

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"tick", tick},
        {"timed", timed},
        {"deep-timed", deep_timed},
        {"spin", spin},
        {"crowd", crowd},
        {"dormitory", dormitory},
        {"alternate", alternate},
        {"periodic", periodic},
        {"deep-spin", deep_spin},
        {"handler-spin", raise_it},
        {"coroutine", coroutine},
        {"relay", relay},
        {"take-over", take_over},
        {"exec", exec_forever},
        {"fork", fork_forever},
        {"brood", brood},
        {"stuck", stuck},
        {"traced", traced},
        {"secretive", secretive},
        {"escape", escape},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
