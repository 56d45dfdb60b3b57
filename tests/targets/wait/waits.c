/* Threads that wait for things, each named after what it waits for.
 *
 *   waits futexes       mutexes of every kind, a join, and futexes that are neither
 *   waits shared        a child waits for a mutex of its parent's, which waits for the child
 *   waits descriptors   pipes and sockets, made in the current folder
 *   waits globals       a global mutex, read-write locks and a semaphore
 *   waits chain, ring   $THREADS threads that each wait for the one before; a ring has no first
 *   waits pipes         $THREADS threads that each read a pipe of their own from a child
 *   waits peers         a pipe and sockets whose other ends are in a child
 *   waits full-pipe     waits for a child that is blocked on a pipe that only it could read
 *   waits inherited     waits for a child that upgrades a lock on "file" which they share
 *   waits parents-lock  waits for a child that wants the lock on "file" that it holds
 *   waits forged        a socket whose name looks like another's line in /proc/net/unix
 *   waits crash         its second thread writes to address 0x18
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

long wanted_threads(void)
{
    const char *count = getenv("THREADS");
    need(count, "THREADS");
    return strtol(count, NULL, 10);
}

void spawn_small(void *(*body)(void *), long argument)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    errno = pthread_create(&thread, &small, body, (void *)argument);
    need(errno == 0, "pthread_create");
}

static void *write_to(void *address)
{
    *(volatile int *)address = 1;
    return NULL;
}

static void crash_in_a_thread(void)
{
    pthread_join(spawn(write_to, (void *)0x18), NULL);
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
        {"globals", wait_on_global_locks},
        {"chain", wait_in_chain},
        {"ring", wait_in_ring},
        {"pipes", wait_on_many_pipes},
        {"peers", wait_for_peers},
        {"full-pipe", wait_on_full_pipe},
        {"watched-pipe", wait_on_watched_pipe},
        {"shared-pipe", wait_on_shared_pipe},
        {"inherited", wait_on_inherited_lock},
        {"parents-lock", wait_on_parents_lock},
        {"forged", wait_on_forged_socket},
        {"crash", crash_in_a_thread},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
