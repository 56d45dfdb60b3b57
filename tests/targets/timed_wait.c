/* Waits with a timeout, in a call that a stop would interrupt. For tests/cli/proofs.bats, which
 * builds it with frame pointers. Scenarios:
 *   fixed    in a function whose epilogue doesn't need the frame pointer
 *   varying  in one whose frame has a size that its instructions don't tell */
#include <alloca.h>
#include <sys/epoll.h>

#include "target.h"

static int poller;
static struct epoll_event event;
static volatile size_t room = 64;

FRAME void fixed(void)
{
    epoll_wait(poller, &event, 1, LIFETIME_S * 1000);
    KEEP_FRAME();
}

FRAME void varying(void)
{
    epoll_wait(poller, alloca(room), 1, LIFETIME_S * 1000);
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"fixed", fixed}, {"varying", varying}, {0}};
    poller = epoll_create1(0);
    ready();
    return run_scenario(scenarios, argc, argv);
}
