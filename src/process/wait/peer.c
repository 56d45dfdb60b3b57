/* Finds the processes that have the other end of a pipe or a socket open. The kernel keeps no such
 * list, so the links of every descriptor on the host are read, once for a whole dump. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/wait/parts.h"

struct opening {
    pid_t pid;
    int fd;
    uint32_t previous; /* the one before it with the same link, or NO_ID */
};

/* The processes that have one end open, in order of id. */
struct end {
    pid_list pids;
    bool may_be_others;
};

struct peer_tables {
    struct string_table links; /* "pipe:[4711]", "socket:[4712]", or a path */
    struct id_map last_opening;
    VECTOR(struct opening) openings;
    struct id_map hides_child; /* the parents of processes whose descriptors we may not read */
    struct id_map end_by_key;
    VECTOR(struct end) ends;
};

void peer_tables_free(struct peer_tables *tables)
{
    if (!tables)
        return;
    string_table_deinit(&tables->links);
    id_map_deinit(&tables->last_opening);
    vector_deinit(&tables->openings);
    id_map_deinit(&tables->hides_child);
    id_map_deinit(&tables->end_by_key);
    vector_each (end, &tables->ends)
        vector_deinit(&end->pids);
    vector_deinit(&tables->ends);
    free(tables);
}

static struct proc_path link_of(pid_t pid, int fd)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", pid, fd);
    return path;
}

static void add_process(struct peer_tables *tables, pid_t pid)
{
    pid_list fds = {0};
    bool allowed = task_list_descriptors(pid, &fds);
    for (size_t i = 0; allowed && i < fds.count; i++) {
        char link[PATH_MAX];
        ssize_t size = readlink(link_of(pid, fds.items[i]).text, link, sizeof link);
        allowed = size >= 0 || errno == ENOENT;
        if (size <= 0)
            continue;
        uint32_t id = string_table_intern(&tables->links, (struct str){link, (size_t)size});
        struct opening opening = {pid, fds.items[i], id_map_get(&tables->last_opening, id)};
        id_map_set(&tables->last_opening, id, (uint32_t)tables->openings.count);
        vector_push(&tables->openings, opening);
    }
    struct task_stat stat;
    if (!allowed && task_read_stat(pid, pid, &stat) && !stat.exiting)
        id_map_set(&tables->hides_child, (uint64_t)stat.parent, true);
    vector_deinit(&fds);
}

static struct peer_tables *tables_of(struct wait_reader *reader)
{
    if (reader->peers)
        return reader->peers;
    reader->peers = xcalloc(1, sizeof *reader->peers);
    pid_list pids = {0};
    task_list_processes(&pids);
    pid_t self = getpid();
    vector_each (pid, &pids)
        if (*pid != self)
            add_process(reader->peers, *pid);
    vector_deinit(&pids);
    return reader->peers;
}

/* S_IRUSR, S_IWUSR or both: a descriptor's link has the permissions that it was opened with. */
static mode_t access_of(const char *link)
{
    struct stat status;
    return lstat(link, &status) == 0 ? status.st_mode & (S_IRUSR | S_IWUSR) : 0;
}

/* Uses only the kernel's cache, since a network file system's server may be what is stuck. */
static bool stat_pipe_at(int fd, const char *link, struct statx *status)
{
    return statx(fd, link, AT_STATX_DONT_SYNC | AT_EMPTY_PATH, STATX_TYPE | STATX_INO, status) ==
               0 &&
           S_ISFIFO(status->stx_mode);
}

static bool is_same_file(const struct statx *a, const struct statx *b)
{
    return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
           a->stx_dev_minor == b->stx_dev_minor;
}

/* What is searched for. One path may be different named pipes in different containers. */
struct wanted_end {
    struct str link;
    mode_t access;            /* for a pipe */
    const struct statx *pipe; /* NULL for a socket */
};

static bool is_wanted(const struct opening *opening, const struct wanted_end *wanted)
{
    struct proc_path link = link_of(opening->pid, opening->fd);
    struct statx status;
    return !wanted->pipe ||
           ((access_of(link.text) & wanted->access) && stat_pipe_at(AT_FDCWD, link.text, &status) &&
            is_same_file(&status, wanted->pipe));
}

static int compare_pids(const void *left, const void *right)
{
    return COMPARE(*(const pid_t *)left, *(const pid_t *)right);
}

static struct end search_end(const struct peer_tables *tables, const struct wanted_end *wanted)
{
    struct end end = {0};
    uint32_t at =
        id_map_get(&tables->last_opening, string_table_find(&tables->links, wanted->link));
    for (; at != NO_ID; at = tables->openings.items[at].previous) {
        const struct opening *opening = &tables->openings.items[at];
        end.may_be_others |= id_map_get(&tables->hides_child, (uint64_t)opening->pid) != NO_ID;
        if ((!end.pids.count || *vector_last(&end.pids) != opening->pid) &&
            is_wanted(opening, wanted))
            vector_push(&end.pids, opening->pid);
    }
    vector_sort(&end.pids, compare_pids);
    return end;
}

static const struct end *find_end(struct peer_tables *tables, const struct wanted_end *wanted)
{
    const struct statx *pipe = wanted->pipe ? wanted->pipe : &(struct statx){0};
    uint64_t key[] = {string_table_find(&tables->links, wanted->link), wanted->access,
                      pipe->stx_ino, id_pair(pipe->stx_dev_major, pipe->stx_dev_minor)};
    uint32_t id = id_map_intern(&tables->end_by_key, hash_bytes(key, sizeof key),
                                (uint32_t)tables->ends.count);
    if (id == tables->ends.count)
        vector_push(&tables->ends, search_end(tables, wanted));
    return &tables->ends.items[id];
}

/* The waiter's own process is a peer only if there is no other: it has often just inherited the
 * other end. Returns whether the end is certain to be in the hands of one other process alone. */
static bool name_peers(const struct wait_query *query, const struct wanted_end *wanted)
{
    const struct end *end = find_end(tables_of(query->reader), wanted);
    struct wait *wait = query->wait;
    size_t room = end->pids.count < MOST_PEERS ? end->pids.count : MOST_PEERS;
    if (room == 0)
        return false;
    pid_t *peers = arena_alloc(query->arena, room * sizeof *peers);
    for (size_t i = 0; i < end->pids.count && wait->peer_count < room; i++)
        if (end->pids.items[i] != query->thread->pid || end->pids.count == 1)
            peers[wait->peer_count++] = end->pids.items[i];
    wait->peers = peers;
    struct task_stat stat;
    if (task_read_stat(peers[0], peers[0], &stat))
        wait->peer_name = arena_str(query->arena, str_of(stat.name));
    /* If the waiter's process has that end too, another of its threads could use it. */
    return wait->peer_count == 1 && peers[0] != query->thread->pid && !end->may_be_others &&
           (end->pids.count == 1 || wait_is_only_thread(query));
}

void wait_find_socket_peers(const struct wait_query *query, uint64_t inode)
{
    char link[32];
    snprintf(link, sizeof link, "socket:[%ju]", (uintmax_t)inode);
    if (inode)
        name_peers(query, &(struct wanted_end){.link = str_of(link)});
}

/* Only an open pipe tells its size. Opening it anew would show in inotify, and older kernels send
 * SIGIO to its users at every close. A copy of the waiter's own descriptor does neither. */
static void measure_pipe(const struct wait_query *query, int fd, const struct statx *pipe)
{
    int process = (int)syscall(SYS_pidfd_open, query->thread->pid, 0);
    if (process < 0)
        return;
    int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0), size;
    close(process);
    if (copy < 0)
        return;
    struct statx status;
    if (stat_pipe_at(copy, "", &status) && is_same_file(&status, pipe) &&
        ioctl(copy, FIONREAD, &size) == 0)
        query->wait->queued = (uint64_t)size;
    close(copy);
}

void wait_find_pipe_peers(const struct wait_query *query, int fd, struct str link)
{
    struct proc_path path = proc_path(query->thread, "fd/%d", fd);
    struct statx pipe;
    if (!stat_pipe_at(AT_FDCWD, path.text, &pipe))
        return;
    struct wait *wait = query->wait;
    bool reads = str_is_one_of(wait->syscall, "read readv"),
         writes = str_is_one_of(wait->syscall, "write writev");
    mode_t own = reads ? S_IRUSR : writes ? S_IWUSR : access_of(path.text);
    if (own != S_IRUSR && own != S_IWUSR)
        return;
    if (own == S_IWUSR)
        measure_pipe(query, fd, &pipe);
    bool has_one_peer =
        name_peers(query, &(struct wanted_end){link, own ^ (S_IRUSR | S_IWUSR), &pipe});
    /* Anyone may yet open a named pipe. */
    wait->needs_peer = has_one_peer && (reads || writes) && !str_starts_with(link, STR("/"));
}
