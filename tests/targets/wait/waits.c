/* Threads that wait for things, each named after what it waits for.
 *
 *   waits futexes       mutexes of every kind, a join, and futexes that are neither
 *   waits shared        a child waits for a mutex of its parent's, which waits for the child
 *   waits descriptors   pipes and sockets, made in the current folder
 *   waits lock FILE REQUEST...
 *                       takes each lock, through a descriptor of its own, and keeps it. A request
 *                       is KIND:r|w:START:LENGTH, where KIND is flock, posix or ofd. */
#include <fcntl.h>
#include <sys/file.h>

#include "waits.h"

pthread_t spawn_named(const char *name, void *(*body)(void *), void *argument)
{
    /* A thread is born with its parent's name. */
    prctl(PR_SET_NAME, name);
    pthread_t thread = spawn(body, argument);
    prctl(PR_SET_NAME, "main");
    return thread;
}

static void take_lock(const char *path, char *request)
{
    const char *kind = strsep(&request, ":"), *mode = strsep(&request, ":");
    bool exclusive = mode && *mode == 'w';
    struct flock range = {.l_type = exclusive ? F_WRLCK : F_RDLCK};
    if (request) {
        range.l_start = strtol(request, &request, 10);
        range.l_len = strtol(request + 1, NULL, 10);
    }
    int fd = open(path, O_RDWR | O_CREAT, 0666);
    if (strcmp(kind, "flock") == 0)
        need(flock(fd, exclusive ? LOCK_EX : LOCK_SH) == 0, "flock");
    else
        need(fcntl(fd, strcmp(kind, "ofd") == 0 ? F_OFD_SETLKW : F_SETLKW, &range) == 0, "fcntl");
}

int main(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], "lock") == 0) {
        become_target();
        for (int i = 3; i < argc; i++)
            take_lock(argv[2], argv[i]);
        ready();
        PARK();
    }
    static const struct scenario scenarios[] = {
        {"futexes", wait_on_futexes},
        {"shared", wait_on_shared_mutex},
        {"descriptors", wait_on_descriptors},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
