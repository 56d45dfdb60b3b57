/* Waits that involve another process. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "waits.h"

/* Returns 0 in the child, which is called "other". */
static pid_t fork_other(void)
{
    pid_t child = fork();
    need(child >= 0, "fork");
    prctl(PR_SET_NAME, child ? "main" : "other");
    become_target();
    return child;
}

static void *read_from(void *fd)
{
    char byte;
    need(read((int)(long)fd, &byte, 1) >= 0, "read");
    return NULL;
}

static void *ask(void *fd)
{
    need(write((int)(long)fd, "hello", 5) == 5, "write");
    return read_from(fd);
}

static void *flood(void *fd)
{
    static const char page[4096];
    while (forever)
        need(write((int)(long)fd, page, sizeof page) > 0, "write");
    return NULL;
}

/* As `pipe`, over TCP. The server's end is an IPv6 socket where there is IPv6. */
static void connect_over_tcp(int ends[2])
{
    struct sockaddr_in inet = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    struct sockaddr_in6 mapped = {.sin6_family = AF_INET6};
    inet_pton(AF_INET6, "::ffff:127.0.0.1", &mapped.sin6_addr);
    int server = socket(AF_INET6, SOCK_STREAM, 0);
    if (bind(server, (void *)&mapped, sizeof mapped) != 0) {
        server = socket(AF_INET, SOCK_STREAM, 0);
        need(bind(server, (void *)&inet, sizeof inet) == 0, "bind");
    }
    need(listen(server, 1) == 0 &&
             getsockname(server, (void *)&mapped, &(socklen_t){sizeof mapped}) == 0,
         "listen");
    inet.sin_port = mapped.sin6_port; /* both families have it in the same place */
    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    need(connect(ends[0], (void *)&inet, sizeof inet) == 0, "connect");
    ends[1] = accept(server, NULL, NULL);
}

void wait_for_peers(void)
{
    int pairs[4][2];
    need(pipe(pairs[0]) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, pairs[1]) == 0, "pipe");
    connect_over_tcp(pairs[2]);
    need(mkfifo("fifo", 0600) == 0, "mkfifo");
    pairs[3][1] = open("fifo", O_RDWR);
    pairs[3][0] = open("fifo", O_RDONLY);
    bool is_parent = fork_other();
    for (int i = 0; i < 4; i++)
        close(pairs[i][is_parent]);
    if (is_parent) {
        spawn_named("pipe", read_from, (void *)(long)pairs[0][0]);
        spawn_named("unix", ask, (void *)(long)pairs[1][0]);
        spawn_named("tcp", ask, (void *)(long)pairs[2][0]);
        spawn_named("fifo", read_from, (void *)(long)pairs[3][0]);
    }
    PARK();
}

void wait_on_many_pipes(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    long count = wanted_threads();
    int(*pipes)[2] = calloc((size_t)count, sizeof *pipes);
    for (long i = 0; i < count; i++)
        need(pipe(pipes[i]) == 0, "pipe");
    if (fork_other()) {
        for (long i = 0; i < count; i++) {
            close(pipes[i][1]);
            spawn_small(read_from, pipes[i][0]);
        }
        ready();
    }
    free(pipes);
    PARK();
}

void wait_on_full_pipe(void)
{
    int ends[2];
    need(pipe(ends) == 0 && fcntl(ends[0], F_SETPIPE_SZ, 65536) > 0, "pipe");
    /* With BYSTANDER, a third process has the reading end too, and could end the wait. */
    if (getenv("BYSTANDER") && !fork_other())
        PARK();
    pid_t child = fork_other();
    close(ends[child != 0]);
    if (child)
        waitpid(getenv("BYSTANDER") ? child : -1, NULL, 0);
    else
        flood((void *)(long)ends[1]);
}

/* Fills a named pipe and an unnamed one, and ends if anyone opens either. */
void wait_on_watched_pipe(void)
{
    need(mkfifo("fifo", 0600) == 0, "mkfifo");
    int named = open("fifo", O_RDWR), ends[2], watcher = inotify_init();
    need(pipe(ends) == 0 && fcntl(ends[0], F_SETPIPE_SZ, 8192) > 0 &&
             fcntl(named, F_SETPIPE_SZ, 4096) > 0,
         "pipe");
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", ends[0]);
    need(inotify_add_watch(watcher, link, IN_OPEN) >= 0 &&
             inotify_add_watch(watcher, "fifo", IN_OPEN) >= 0,
         "inotify");
    spawn_named("named", flood, (void *)(long)named);
    spawn_named("unnamed", flood, (void *)(long)ends[1]);
    char events[4096];
    need(read(watcher, events, sizeof events) > 0, "read");
}

static void *park(void *unused)
{
    PARK();
    return unused;
}

/* The parent holds a lock that its child wants, and reads a pipe that both can write to. */
void wait_on_shared_pipe(void)
{
    pthread_mutex_t *mutex = mmap(NULL, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(mutex, &shared);
    pthread_mutex_lock(mutex);
    int ends[2];
    need(pipe(ends) == 0, "pipe");
    if (!fork_other())
        pthread_mutex_lock(mutex);
    if (getenv("BYSTANDER"))
        spawn_named("bystander", park, NULL);
    read_from((void *)(long)ends[0]);
}

void wait_on_inherited_lock(void)
{
    int fd = open("file", O_RDWR | O_CREAT, 0666);
    need(fcntl(fd, F_OFD_SETLKW, &(struct flock){.l_type = F_RDLCK}) == 0, "fcntl");
    pid_t child = fork_other();
    if (child)
        waitpid(child, NULL, 0);
    else
        fcntl(dup(fd), F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK});
}

void wait_on_parents_lock(void)
{
    need(flock(open("file", O_RDWR | O_CREAT, 0666), LOCK_EX) == 0, "flock");
    pid_t child = fork_other();
    if (child)
        waitpid(child, NULL, 0);
    else
        flock(open("file", O_RDWR), LOCK_EX);
}

void wait_on_forged_socket(void)
{
    int ends[2];
    struct stat status;
    need(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && fstat(ends[0], &status) == 0, "socket");
    struct sockaddr_un forged = {.sun_family = AF_UNIX};
    snprintf(forged.sun_path, sizeof forged.sun_path, "x\n0: 2 0 0 1 3 %lu forged",
             (unsigned long)status.st_ino);
    int forger = socket(AF_UNIX, SOCK_DGRAM, 0);
    need(bind(forger, (void *)&forged, sizeof forged) == 0, "bind");
    spawn_named("forger", read_from, (void *)(long)forger);
    read_from((void *)(long)ends[0]);
}
