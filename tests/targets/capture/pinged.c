/* Learns of each signal only by the EINTR of its epoll_pwait, and answers it. Another process sends
 * the next when it has the answer, so an EINTR that goes missing ends the exchange.
 *
 *   pinged    (prints "ready"; once there is a file "enough", prints its counts and exits)
 */
#include <signal.h>
#include <sys/epoll.h>

#include "target.h"

static volatile sig_atomic_t pinged;

static void on_ping(int number __attribute__((unused)))
{
    pinged = true;
}

static void ping(pid_t parent, int answers)
{
    for (char answer; kill(parent, SIGUSR1) == 0 && read(answers, &answer, 1) == 1;)
        usleep(500);
    _exit(0);
}

int main(void)
{
    become_target();
    sigset_t blocked, open;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, &open);
    signal(SIGUSR1, on_ping);
    int answers[2], events = epoll_create1(0);
    need(pipe(answers) == 0, "pipe");
    pid_t self = getpid();
    if (fork() == 0) {
        close(answers[1]);
        ping(self, answers[0]);
    }

    long pings = 0, for_nothing = 0;
    for (ready(); access("enough", F_OK) != 0; pinged = false) {
        need(epoll_pwait(events, &(struct epoll_event){0}, 1, -1, &open) < 0 && errno == EINTR,
             "epoll_pwait");
        pings += pinged;
        for_nothing += !pinged;
        need(!pinged || write(answers[1], "", 1) == 1, "write");
    }
    printf("pings %ld, woken for nothing %ld\n", pings, for_nothing);
    return 0;
}
