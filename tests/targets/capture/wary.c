/* Processes that check for themselves whether they were disturbed, or time their own work.
 *
 *   wary SCENARIO    (prints "ready" when in position)
 *
 * On SIGUSR1 each prints "calls N failed N short N lengthened N busy PERMILLE", and ends.
 *
 *   random     reads 1 MiB at a time from /dev/urandom, under read_random
 *   herd       waits 100 ms at a time in epoll_wait, and is woken for nothing all the while
 *   receive    waits 100 ms at a time in recv, with a timeout on the socket
 *   messages   wakes from recvmmsg every 200 µs or so, with a timeout on the socket
 *   uring      waits in io_uring_enter, with no timeout
 *   connect    waits 100 ms at a time in connect, for a listener whose queue is full
 *   sandboxed  naps in poll, under a seccomp filter that kills it for any call that it never makes
 *   bursts     works for 100 µs in burst, between sleeps in nap; "busy" is its share of the time
 *   half-kernel  spends half its time in short reads of /dev/urandom, and half in burst
 *   vforks     is in state D for a moment, again and again, between sleeps
 *   spawns     has one child after another work for 3 ms in short_life
 *   once       works for 3 ms in short_life, and ends
 */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>

#include "target.h"

enum {
    TIMEOUT_MS = 100,
    /* A restart adds up to a whole timeout, again and again. A busy machine adds far less. */
    LENGTHENED_MS = 180,
    BURST_US = 100,
    NAP_US = 200,
    SHORT_LIFE_US = 3000,
};

static volatile long calls, failed, shortened, lengthened, busy_us, total_us;

static long clock_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static long now_us(void)
{
    return clock_us(CLOCK_MONOTONIC);
}

static void *report(void *signals)
{
    while (sigwaitinfo(signals, NULL) < 0)
        continue;
    dprintf(STDOUT_FILENO, "calls %ld failed %ld short %ld lengthened %ld busy %ld\n", calls,
            failed, shortened, lengthened, total_us ? 1000 * busy_us / total_us : 0);
    _exit(0);
}

/* A thread of its own answers, so that asking interrupts no other. */
static void begin(void)
{
    static sigset_t usr1;
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, NULL);
    spawn(report, &usr1);
    ready();
}

static void note_call(long result, long start_us)
{
    failed += result < 0 && errno == EINTR;
    lengthened += now_us() - start_us > LENGTHENED_MS * 1000L;
    calls++;
}

static void set_timeout(int socket, int option)
{
    struct timeval timeout = {.tv_usec = TIMEOUT_MS * 1000L};
    need(setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout) == 0, "setsockopt");
}

FRAME void read_random(void)
{
    static char block[1 << 20];
    int fd = open("/dev/urandom", O_RDONLY);
    for (begin(); forever; calls++)
        shortened += read(fd, block, sizeof block) != sizeof block;
}

static int herd_event;

static void *wake_and_take_back(void *unused)
{
    for (eventfd_t value; forever;) {
        usleep(2000);
        eventfd_write(herd_event, 1);
        eventfd_read(herd_event, &value);
        for (long start = now_us(); now_us() < start + 1000;)
            continue;
    }
    return unused;
}

/* Both threads share a CPU, so the woken one stays inside its call until the other sleeps. */
FRAME void herd(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    herd_event = eventfd(0, EFD_NONBLOCK);
    need(epoll_ctl(poller, EPOLL_CTL_ADD, herd_event, &event) == 0, "epoll_ctl");
    begin();
    spawn(wake_and_take_back, NULL);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    while (forever) {
        long start = now_us();
        note_call(epoll_wait(poller, &event, 1, TIMEOUT_MS), start);
    }
}

static int pair[2];

static void open_pair(void)
{
    need(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0, "socketpair");
    set_timeout(pair[0], SO_RCVTIMEO);
    begin();
}

FRAME void receive(void)
{
    char byte;
    for (open_pair(); forever;) {
        long start = now_us();
        note_call(recv(pair[0], &byte, 1, 0), start);
    }
}

static void *send_messages(void *unused)
{
    while (write(pair[1], "", 1) == 1)
        usleep(NAP_US);
    return unused;
}

FRAME void burst(long microseconds)
{
    for (long start = now_us(); now_us() < start + microseconds;)
        continue;
}

FRAME void messages(void)
{
    char byte;
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &(struct iovec){&byte, 1}, .msg_iovlen = 1}};
    open_pair();
    for (spawn(send_messages, NULL); forever; burst(20)) {
        long start = now_us();
        note_call(recvmmsg(pair[0], &message, 1, 0, NULL), start);
    }
}

FRAME void uring(void)
{
    long ring = syscall(SYS_io_uring_setup, 8, &(struct io_uring_params){0});
    need(ring >= 0, "io_uring_setup");
    for (begin(), calls++; forever;)
        failed += syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0) < 0;
}

FRAME void connect_in_vain(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    socklen_t size = sizeof address;
    int listener = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    need(bind(listener, (void *)&address, sizeof address.sun_family) == 0 &&
             listen(listener, 0) == 0 && getsockname(listener, (void *)&address, &size) == 0 &&
             connect(client, (void *)&address, size) == 0,
         "listen");
    client = socket(AF_UNIX, SOCK_STREAM, 0);
    set_timeout(client, SO_SNDTIMEO);
    for (begin(); forever;) {
        long start = now_us();
        note_call(connect(client, (void *)&address, size), start);
    }
}

#define ALLOW(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

FRAME void sandboxed(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
#ifdef SYS_poll
        ALLOW(SYS_poll),
#endif
        ALLOW(SYS_ppoll),
        ALLOW(SYS_clock_gettime),
        ALLOW(SYS_write),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    static sigset_t usr1;
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_BLOCK, &usr1, NULL);
    spawn(report, &usr1);
    need(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "no_new_privs");
    need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
               &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0,
         "seccomp");
    for (ready(); forever; burst(BURST_US), calls++)
        failed += poll(NULL, 0, 2) < 0;
}

FRAME void nap(void)
{
    usleep(NAP_US);
    KEEP_FRAME();
}

FRAME void bursts(void)
{
    begin();
    for (long first = now_us(); forever; calls++) {
        long start = now_us();
        burst(BURST_US);
        busy_us += now_us() - start;
        nap();
        total_us = now_us() - first;
    }
}

FRAME void half_kernel(void)
{
    static char block[16 << 10];
    int fd = open("/dev/urandom", O_RDONLY);
    for (begin(); forever; calls++) {
        long start = now_us();
        shortened += read(fd, block, sizeof block) != sizeof block;
        long spent = now_us() - start;
        burst(spent < 2L * BURST_US ? spent : BURST_US);
    }
}

FRAME void vforks(void)
{
    for (begin(); forever; calls++) {
        // NOLINTBEGIN(*vfork*,*Vfork*): a child that lingers is what puts its parent in state D
        if (vfork() == 0) {
            usleep(BURST_US);
            _exit(0);
        }
        // NOLINTEND(*vfork*,*Vfork*)
        wait(NULL);
        nap();
    }
}

FRAME void short_life(void)
{
    while (clock_us(CLOCK_THREAD_CPUTIME_ID) < SHORT_LIFE_US)
        burst(BURST_US);
    KEEP_FRAME();
}

FRAME void spawns(void)
{
    for (begin(); forever; calls++) {
        if (fork() == 0) {
            short_life();
            _exit(0);
        }
        wait(NULL);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"random", read_random},
        {"herd", herd},
        {"receive", receive},
        {"messages", messages},
        {"uring", uring},
        {"connect", connect_in_vain},
        {"sandboxed", sandboxed},
        {"bursts", bursts},
        {"vforks", vforks},
        {"half-kernel", half_kernel},
        {"spawns", spawns},
        {"once", short_life},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
