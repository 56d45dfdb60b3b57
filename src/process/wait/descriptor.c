/* What is behind the descriptors and paths that a call was given. No file system is asked, only
 * /proc and the kernel's cache, so a dead mount can't hold us up. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/select.h>

#include "process/wait/parts.h"

/* A wait on more than a few descriptors is an event loop's, where no single one is the reason. */
enum { FEW_DESCRIPTORS = 4, MOST_POLL_ENTRIES = 64 };

struct descriptors {
    int fds[FEW_DESCRIPTORS];
    size_t count; /* may be more than were kept */
};

/* Reads the number in a link such as "pipe:[4711]". */
static bool is_inode_link(struct str link, struct str prefix, uint64_t *inode)
{
    return str_consume(&link, prefix) && str_to_u64(str_next(&link, ']'), 10, inode);
}

/* A file's description is its path, the only kind that starts with a slash. The other end is looked
 * for if the descriptor `is_alone` in the wait. */
static struct str describe_descriptor(const struct wait_query *query, int fd, bool is_alone)
{
    if (!query->thread->live)
        return arena_printf(query->arena, "descriptor %d", fd);
    struct str link = wait_read_link(query->arena, proc_path(query->thread, "fd/%d", fd).text);
    uint64_t inode;
    if (is_inode_link(link, STR("socket:["), &inode)) {
        struct socket_facts socket = wait_read_socket(query, fd, inode);
        if (is_alone) {
            query->wait->queued = socket.queued;
            wait_find_socket_peers(query, socket.peer);
        }
        return socket.description;
    }
    if (is_alone)
        wait_find_pipe_peers(query, fd, link);
    if (is_inode_link(link, STR("pipe:["), &inode))
        return arena_printf(query->arena, "pipe %ju", (uintmax_t)inode);
    if (str_consume(&link, STR("anon_inode:")) && str_consume(&link, STR("[")))
        return arena_str(query->arena, str_next(&link, ']'));
    return link;
}

void wait_on_descriptor(const struct wait_query *query, int fd)
{
    struct str description = describe_descriptor(query, fd, true);
    if (str_starts_with(description, STR("/")))
        query->wait->path = description;
    else
        query->wait->object = description;
}

static struct str folder_path(const struct wait_query *query, int fd)
{
    const struct waiting_thread *thread = query->thread;
    if (!thread->live)
        return STR("");
    struct proc_path link =
        fd == AT_FDCWD ? proc_path(thread, "cwd") : proc_path(thread, "fd/%d", fd);
    return wait_read_link(query->arena, link.text);
}

void wait_on_path(const struct wait_query *query, int folder_fd, uint64_t path_address)
{
    char path[PATH_MAX];
    size_t size = memory_read_some(query->thread->memory, path_address, sizeof path, path);
    if (!memchr(path, '\0', size))
        return;
    if (!path[0]) {
        wait_on_descriptor(query, folder_fd);
        return;
    }
    struct str folder = path[0] == '/' ? STR("") : folder_path(query, folder_fd);
    const char *slash = folder.size > 1 ? "/" : "";
    query->wait->path = arena_printf(query->arena, "%.*s%s%s", STR_ARG(folder), slash, path);
}

static void add_descriptor(struct descriptors *descriptors, int fd)
{
    if (descriptors->count < FEW_DESCRIPTORS)
        descriptors->fds[descriptors->count] = fd;
    descriptors->count++;
}

static void wait_on_descriptors(const struct wait_query *query, const struct descriptors *set)
{
    if (set->count > FEW_DESCRIPTORS) {
        query->wait->object = arena_printf(query->arena, "%zu descriptors", set->count);
        return;
    }
    if (set->count == 1) {
        wait_on_descriptor(query, set->fds[0]);
        return;
    }
    struct buffer list = {0};
    for (size_t i = 0; i < set->count; i++) {
        struct str description = describe_descriptor(query, set->fds[i], false);
        if (description.size)
            buffer_printf(&list, "%s%.*s", list.size ? ", " : "", STR_ARG(description));
    }
    query->wait->object = arena_str(query->arena, buffer_str(&list));
    buffer_deinit(&list);
}

void wait_in_poll(const struct wait_query *query)
{
    struct pollfd entries[MOST_POLL_ENTRIES];
    size_t count = (unsigned)query->arguments[1];
    if (count > ARRAY_SIZE(entries) ||
        !memory_read(query->thread->memory, query->arguments[0], count * sizeof *entries, entries))
        return;
    struct descriptors descriptors = {0};
    for (size_t i = 0; i < count; i++)
        if (entries[i].fd >= 0)
            add_descriptor(&descriptors, entries[i].fd);
    wait_on_descriptors(query, &descriptors);
}

void wait_in_select(const struct wait_query *query)
{
    int limit = (int)query->arguments[0];
    if (limit <= 0 || limit > FD_SETSIZE)
        return;
    size_t size = ((size_t)limit + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
    fd_set sets[3] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
        uint64_t address = query->arguments[1 + i];
        if (address && !memory_read(query->thread->memory, address, size, &sets[i]))
            return;
    }
    struct descriptors descriptors = {0};
    for (int fd = 0; fd < limit; fd++)
        if (FD_ISSET(fd, &sets[0]) || FD_ISSET(fd, &sets[1]) || FD_ISSET(fd, &sets[2]))
            add_descriptor(&descriptors, fd);
    wait_on_descriptors(query, &descriptors);
}
