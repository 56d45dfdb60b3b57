/* The Unix sockets of a network namespace, from netlink's sock_diag. /proc doesn't tell their
 * peers, and a name with a newline in it can forge a line there. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "process/wait/parts.h"

enum { LARGEST_REPLY = 32 << 10 };

struct opening {
    int namespace, netlink;
};

static void *open_in_namespace(void *argument)
{
    struct opening *opening = argument;
    /* Without the right to enter we ask our own namespace, which is most often the same.
     * Inodes are unique across namespaces, so the wrong one only fails to answer. */
    (void)setns(opening->namespace, CLONE_NEWNET);
    opening->netlink = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    return NULL;
}

static int open_netlink(const struct waiting_thread *thread)
{
    struct opening opening = {open(proc_path(thread, "ns/net").text, O_RDONLY | O_CLOEXEC), -1};
    /* Enter the namespace in a short-lived thread, so that there is no need to switch back. */
    pthread_t opener;
    if (pthread_create(&opener, NULL, open_in_namespace, &opening) == 0)
        pthread_join(opener, NULL);
    if (opening.namespace >= 0)
        close(opening.namespace);
    return opening.netlink;
}

/* A path ends at its NUL. An abstract name starts with one, and is spelled as /proc spells it. */
static struct str keep_name(struct arena *arena, char *name, size_t size)
{
    if (size && name[0])
        size = strnlen(name, size);
    for (size_t i = 0; i < size; i++)
        if (!name[i])
            name[i] = '@';
    return arena_str(arena, (struct str){name, size});
}

static void add_socket(struct unix_sockets *sockets, struct nlmsghdr *header)
{
    struct unix_diag_msg *message = NLMSG_DATA(header);
    struct unix_socket socket = {0};
    long left = (long)header->nlmsg_len - (long)NLMSG_LENGTH(sizeof *message);
    for (struct rtattr *part = (void *)(message + 1); RTA_OK(part, left);
         part = RTA_NEXT(part, left)) {
        if (part->rta_type == UNIX_DIAG_NAME)
            socket.name = keep_name(&sockets->names, RTA_DATA(part), RTA_PAYLOAD(part));
        else if (part->rta_type == UNIX_DIAG_PEER)
            memcpy(&socket.peer, RTA_DATA(part), sizeof socket.peer);
        /* Of datagrams, the kernel gives only the size of the first. */
        else if (part->rta_type == UNIX_DIAG_RQLEN && message->udiag_type != SOCK_DGRAM)
            memcpy(&socket.unread, RTA_DATA(part), sizeof socket.unread);
    }
    id_map_set(&sockets->by_inode, message->udiag_ino, (uint32_t)sockets->all.count);
    vector_push(&sockets->all, socket);
}

/* Returns whether more is to come. The kernel has each part ready before we ask for it. */
static bool receive_part(int netlink, struct unix_sockets *sockets)
{
    _Alignas(struct nlmsghdr) char reply[LARGEST_REPLY];
    ssize_t left = recv(netlink, reply, sizeof reply, MSG_DONTWAIT);
    if (left <= 0)
        return false;
    for (struct nlmsghdr *header = (void *)reply; NLMSG_OK(header, left);
         header = NLMSG_NEXT(header, left)) {
        if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
            return false;
        add_socket(sockets, header);
    }
    return true;
}

/* All are asked for at once, since the kernel searches its whole table for a single one. */
void unix_sockets_read(const struct waiting_thread *thread, struct unix_sockets *sockets)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        {.sdiag_family = AF_UNIX,
         .udiag_states = UINT32_MAX,
         .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN},
    };
    int netlink = open_netlink(thread);
    if (netlink < 0)
        return;
    if (send(netlink, &request, sizeof request, MSG_DONTWAIT) > 0)
        while (receive_part(netlink, sockets))
            continue;
    close(netlink);
}

const struct unix_socket *unix_sockets_find(const struct unix_sockets *sockets, uint64_t inode)
{
    uint32_t index = inode ? id_map_get(&sockets->by_inode, inode) : NO_ID;
    return index == NO_ID ? NULL : &sockets->all.items[index];
}

void unix_sockets_deinit(struct unix_sockets *sockets)
{
    vector_deinit(&sockets->all);
    id_map_deinit(&sockets->by_inode);
    arena_deinit(&sockets->names);
}
