/* A socket's addresses, from the tables of the target's own network namespace. Taking a copy of
 * the descriptor would be simpler, but would change the socket's cgroup and delay its close. */
#include <arpa/inet.h>
#include <sys/un.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "process/wait/parts.h"

struct protocol {
    const char *kernel_name; /* how its name in the kernel starts */
    const char *table;       /* in /proc/PID/net */
    const char *name;
    int family;
};

static const struct protocol protocols[] = {
    {"TCPv6", "tcp6", "tcp", AF_INET6}, {"TCP", "tcp", "tcp", AF_INET},
    {"UDPv6", "udp6", "udp", AF_INET6}, {"UDP", "udp", "udp", AF_INET},
    {"UNIX", "unix", "unix", AF_UNIX},
};

enum { INET_INODE_COLUMN = 9, UNIX_INODE_COLUMN = 6 };

struct socket_table {
    uint64_t namespace;
    const struct protocol *protocol;
    struct buffer text;
    struct id_map line_starts; /* by inode */
    int netlink;               /* for the peers of Unix sockets, else -1 */
};

struct socket_tables {
    VECTOR(struct socket_table) tables;
};

void socket_tables_free(struct socket_tables *tables)
{
    if (!tables)
        return;
    vector_each (table, &tables->tables) {
        buffer_deinit(&table->text);
        id_map_deinit(&table->line_starts);
        if (table->netlink >= 0)
            close(table->netlink);
    }
    vector_deinit(&tables->tables);
    free(tables);
}

/* Takes `line` up to the end of a column, and returns that column. */
static struct str take_column(struct str *line, size_t column)
{
    for (size_t i = 0; i < column; i++)
        str_next_word(line);
    return str_next_word(line);
}

static void load_table(const struct wait_query *query, struct socket_table *table)
{
    bool is_unix = table->protocol->family == AF_UNIX;
    struct proc_path path = proc_path(query->thread, "net/%s", table->protocol->table);
    buffer_append(&table->text, wait_read_proc(query->reader, path.text));
    for (struct str rest = buffer_str(&table->text); rest.size;) {
        uint32_t start = (uint32_t)(table->text.size - rest.size);
        struct str line = str_next(&rest, '\n');
        struct str inode = take_column(&line, is_unix ? UNIX_INODE_COLUMN : INET_INODE_COLUMN);
        if (proc_number(inode))
            id_map_intern(&table->line_starts, proc_number(inode), start);
    }
    table->netlink = is_unix ? unix_peer_open(query->thread) : -1;
}

static const struct socket_table *table_of(const struct wait_query *query,
                                           const struct protocol *protocol)
{
    if (!query->reader->sockets)
        query->reader->sockets = xcalloc(1, sizeof(struct socket_tables));
    struct socket_tables *known = query->reader->sockets;
    uint64_t namespace = proc_namespace(query->thread, "net");
    vector_each (table, &known->tables)
        if (table->namespace == namespace && table->protocol == protocol)
            return table;
    struct socket_table table = {.namespace = namespace, .protocol = protocol};
    load_table(query, &table);
    vector_push(&known->tables, table);
    return vector_last(&known->tables);
}

static struct str line_of(const struct socket_table *table, uint64_t inode)
{
    uint32_t start = id_map_get(&table->line_starts, inode);
    struct str rest = str_drop(buffer_str(&table->text), start);
    return str_next(&rest, '\n');
}

/* Finds the protocol first, so that only its table is read: the others may be huge. */
static const struct protocol *protocol_of(const struct wait_query *query, int fd)
{
    char name[32] = "";
    struct proc_path link = proc_path(query->thread, "fd/%d", fd);
    if (getxattr(link.text, "system.sockprotoname", name, sizeof name - 1) < 0)
        return NULL;
    for (size_t i = 0; i < ARRAY_SIZE(protocols); i++)
        if (str_starts_with(str_of(name), str_of(protocols[i].kernel_name)))
            return &protocols[i];
    return NULL;
}

/* From "0100007F:0CEA": the address as 32-bit words in the host's order, and the port.
 * Empty for port 0, which stands for no address. */
static struct str inet_address(struct arena *arena, int family, struct str text)
{
    struct str digits = str_next(&text, ':');
    uint64_t port, word;
    if (!str_to_u64(text, 16, &port) || port == 0)
        return STR("");
    uint32_t words[4] = {0};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (str_to_u64(str_take(str_drop(digits, 8 * i), 8), 16, &word))
            words[i] = (uint32_t)word;
    char host[INET6_ADDRSTRLEN];
    inet_ntop(family, words, host, sizeof host);
    return arena_printf(arena, family == AF_INET6 ? "[%s]:%u" : "%s:%u", host, (unsigned)port);
}

static struct str describe_inet(struct arena *arena, const struct socket_table *table,
                                uint64_t inode)
{
    const struct protocol *protocol = table->protocol;
    struct str line = line_of(table, inode);
    struct str local = inet_address(arena, protocol->family, take_column(&line, 1));
    struct str remote = inet_address(arena, protocol->family, str_next_word(&line));
    if (!local.size)
        return local;
    return arena_printf(arena, "%s %.*s%s%.*s", protocol->name, STR_ARG(local),
                        remote.size ? " -> " : "", STR_ARG(remote));
}

static struct str unix_name(const struct socket_table *table, uint64_t inode)
{
    struct str line = line_of(table, inode);
    take_column(&line, UNIX_INODE_COLUMN);
    return str_drop(line, 1);
}

/* A client's socket has no name. The name that it connected to is on the server's end. */
static struct str describe_unix(struct arena *arena, const struct socket_table *table,
                                uint64_t inode)
{
    struct str name = unix_name(table, inode);
    if (name.size)
        return arena_printf(arena, "unix %.*s", STR_ARG(name));
    name = unix_name(table, unix_peer_find(table->netlink, inode));
    return name.size ? arena_printf(arena, "unix -> %.*s", STR_ARG(name)) : name;
}

struct str wait_describe_socket(const struct wait_query *query, int fd, uint64_t inode)
{
    const struct protocol *protocol = protocol_of(query, fd);
    if (!protocol)
        return arena_printf(query->arena, "socket %ju", (uintmax_t)inode);
    const struct socket_table *table = table_of(query, protocol);
    struct str description = protocol->family == AF_UNIX
                                 ? describe_unix(query->arena, table, inode)
                                 : describe_inet(query->arena, table, inode);
    if (description.size)
        return description;
    return arena_printf(query->arena, "%s socket %ju", protocol->name, (uintmax_t)inode);
}

/* A Unix socket that waits for room in a server's backlog has no peer yet: only the call's
 * argument says where it is going. */
void wait_in_connect(const struct wait_query *query)
{
    struct sockaddr_un address = {0};
    size_t size = (socklen_t)query->arguments[2], path_at = offsetof(struct sockaddr_un, sun_path);
    if (size <= path_at || size > sizeof address ||
        !memory_read(query->thread->memory, query->arguments[1], size, &address) ||
        address.sun_family != AF_UNIX) {
        wait_on_descriptor(query, (int)query->arguments[0]);
        return;
    }
    if (!address.sun_path[0])
        address.sun_path[0] = '@';
    query->wait->object =
        arena_printf(query->arena, "unix -> %.*s", (int)(size - path_at), address.sun_path);
}
