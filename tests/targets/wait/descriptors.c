#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "waits.h"

union address {
    struct sockaddr any;
    struct sockaddr_in inet;
    struct sockaddr_in6 inet6;
    struct sockaddr_un local;
};

static void *read_from(void *fd)
{
    char byte;
    need(read((int)(intptr_t)fd, &byte, 1) >= 0, "read");
    return NULL;
}

static void *accept_on(void *fd)
{
    need(accept((int)(intptr_t)fd, NULL, NULL) >= 0, "accept");
    return NULL;
}

static void *poll_on(void *fd)
{
    struct pollfd entries[] = {{.fd = -1}, {.fd = (int)(intptr_t)fd, .events = POLLIN}};
    poll(entries, 2, LIFETIME_S * 1000);
    return NULL;
}

/* Waits on the descriptor `first` and on the one after it. */
static void *select_on(void *first)
{
    int fd = (int)(intptr_t)first;
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(fd, &readable);
    FD_SET(fd + 1, &readable);
    select(fd + 2, &readable, NULL, NULL, NULL);
    return NULL;
}

static void *open_fifo(void *path)
{
    need(mkfifo(path, 0600) == 0 && open(path, O_RDONLY) >= 0, path);
    return NULL;
}

static void *sleep_long(void *unused)
{
    sleep(LIFETIME_S);
    return unused;
}

static void wait_with(const char *name, void *(*body)(void *), int fd)
{
    spawn_named(name, body, (void *)(intptr_t)fd);
}

static socklen_t size_of(const union address *address)
{
    return address->any.sa_family == AF_UNIX ? sizeof address->local : sizeof address->inet6;
}

/* Returns a bound socket, and writes the port that it got into `address`. */
static int bind_to(union address *address, int type)
{
    socklen_t size = size_of(address);
    int fd = socket(address->any.sa_family, type, 0);
    need(bind(fd, &address->any, size) == 0 && getsockname(fd, &address->any, &size) == 0, "bind");
    need(type == SOCK_DGRAM || listen(fd, 0) == 0, "listen");
    return fd;
}

static int connect_to(const union address *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM, 0);
    need(connect(fd, &address->any, size_of(address)) == 0, "connect");
    return fd;
}

static void *dial(void *address)
{
    connect_to(address);
    return NULL;
}

static void wait_on_inet(void)
{
    union address tcp = {.inet = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}}}, udp = tcp;
    int server = bind_to(&tcp, SOCK_STREAM), client = connect_to(&tcp);
    accept_on((void *)(intptr_t)server);
    wait_with("tcp-accept", accept_on, server);
    wait_with("tcp-read", read_from, client);
    wait_with("tcp-poll", poll_on, client);
    wait_with("udp", read_from, bind_to(&udp, SOCK_DGRAM));
    dprintf(STDOUT_FILENO, "ports %d %d\n", ntohs(tcp.inet.sin_port), ntohs(udp.inet.sin_port));

    int six = socket(AF_INET6, SOCK_STREAM, 0);
    union address tcp6 = {.inet6 = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
    if (six >= 0 && bind(six, &tcp6.any, sizeof tcp6.inet6) == 0 && listen(six, 0) == 0)
        wait_with("tcp6", accept_on, six);
}

static void wait_on_unix(void)
{
    static union address db = {.local = {AF_UNIX, "my db.sock"}},
                         full = {.local = {AF_UNIX, "full"}};
    int server = bind_to(&db, SOCK_STREAM), client = connect_to(&db);
    accept_on((void *)(intptr_t)server);
    wait_with("unix-accept", accept_on, server);
    wait_with("unix-read", read_from, client);
    bind_to(&full, SOCK_STREAM);
    connect_to(&full);
    spawn_named("unix-connect", dial, &full);
}

void wait_on_descriptors(void)
{
    int events = eventfd(0, 0), ends[2];
    need(pipe(ends) == 0, "pipe");
    events = fcntl(events, F_DUPFD, 100);
    dup2(ends[0], events + 1);
    wait_with("pipe", read_from, ends[0]);
    wait_with("select", select_on, events);
    wait_on_inet();
    wait_on_unix();
    spawn_named("fifo", open_fifo, "fifo");
    spawn_named("sleep", sleep_long, NULL);
    ready();
    PARK();
}
