/* The other end of a Unix socket, which /proc doesn't tell and netlink's sock_diag does. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "process/wait/parts.h"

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

int unix_peer_open(const struct waiting_thread *thread)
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

uint64_t unix_peer_find(int netlink, uint64_t inode)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_UNIX,
         .udiag_ino = (uint32_t)inode,
         .udiag_show = UDIAG_SHOW_PEER,
         .udiag_cookie = {UINT32_MAX, UINT32_MAX}},
    };
    /* The one attribute that was asked for comes first. The kernel replies within the send. */
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        struct nlattr attribute;
        uint32_t peer;
    } reply;
    if (netlink < 0 || send(netlink, &request, sizeof request, MSG_DONTWAIT) < 0 ||
        recv(netlink, &reply, sizeof reply, MSG_DONTWAIT) != sizeof reply)
        return 0;
    bool has_peer = reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                    reply.body.udiag_ino == inode && reply.attribute.nla_type == UNIX_DIAG_PEER;
    return has_peer ? reply.peer : 0;
}
