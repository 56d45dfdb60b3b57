#include "cli/child.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

int child_start(char *const *argv, pid_t *pid)
{
    /* If SIGCHLD was inherited as ignored, the kernel would throw the exit status away. */
    signal(SIGCHLD, SIG_DFL);
    int code = posix_spawnp(pid, argv[0], NULL, NULL, argv, environ);
    if (code) {
        cli_say("cannot run %s: %s", argv[0], strerror(code));
        return code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    cli_forward_interrupts(*pid);
    cli_catch_interrupts();
    return EXIT_DONE;
}

bool child_has_ended(pid_t pid)
{
    siginfo_t event = {0};
    return waitid(P_PID, (id_t)pid, &event, WEXITED | WNOHANG | WNOWAIT) != 0 || event.si_pid;
}

int child_exit_status(int status)
{
    return WIFSIGNALED(status) ? EXIT_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

int child_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return EXIT_FAILED;
    cli_forward_interrupts(0);
    return child_exit_status(status);
}
