#include "run/supervise.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

static const int64_t ECHO_NS = NS_PER_SECOND / 10, ORPHAN_PATIENCE_NS = 3 * NS_PER_SECOND;
enum { POLL_US = 5000 };

static const int relayed[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

static _Atomic pid_t child;
static _Atomic int64_t relayed_ns[NSIG];

/* A signal from the terminal reaches the child by itself. One that comes again at once is an echo:
 * timeout(1) sends it to us and then to our group. Many workers take a second one for "stop now".
 */
static void relay(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    int64_t now_ns = monotonic_ns();
    /* When a terminal hangs up, only the leader of its session is told. */
    bool has_it = info->si_code == SI_KERNEL && !(number == SIGHUP && getsid(0) == getpid());
    pid_t pid = child;
    if (pid && !has_it && now_ns - relayed_ns[number] > ECHO_NS) {
        relayed_ns[number] = now_ns;
        kill(pid, number);
    }
    errno = saved_errno;
}

void supervise_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int supervise_child(pid_t pid)
{
    child = pid;
    struct sigaction action = {.sa_sigaction = relay, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < ARRAY_SIZE(relayed); i++)
        sigaction(relayed[i], &action, NULL);

    int status = 0;
    for (pid_t ended = 0; ended != pid;)
        if ((ended = wait(&status)) < 0 && errno != EINTR)
            break;
    child = 0;
    return status;
}

bool supervise_await_orphans(void)
{
    int64_t deadline_ns = monotonic_ns() + ORPHAN_PATIENCE_NS;
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (ended)
            continue;
        if (monotonic_ns() > deadline_ns)
            return false;
        usleep(POLL_US);
    }
    return true;
}
