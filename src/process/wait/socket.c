/* A socket's addresses, from the tables of the target's own network namespace. Taking a copy of
 * the descriptor would be simpler, but would change the socket's cgroup and delay its close. */
#include <arpa/inet.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "process/wait/parts.h"

struct protocol {
    const char *kernel_name; /* how its name in the kernel starts */
    const char *table;       /* in /proc/PID/net */
    const char *name;
    int family;
};

enum { TCP6, TCP4 }; /* their places in `protocols` */

static const struct protocol protocols[] = {
    {"TCPv6", "tcp6", "tcp", AF_INET6}, {"TCP", "tcp", "tcp", AF_INET},
    {"UDPv6", "udp6", "udp", AF_INET6}, {"UDP", "udp", "udp", AF_INET},
    {"UNIX", "unix", "unix", AF_UNIX},
};

enum { COLUMNS_FROM_QUEUES_TO_INODE = 4, UNIX_INODE_COLUMN = 6 };

struct socket_table {
    uint64_t namespace;
    const struct protocol *protocol;
    struct buffer text;
    struct id_map line_starts; /* by inode */
    struct id_map by_ends;     /* of TCP: where the line starts, by `hash_ends` */
    struct unix_sockets unix_sockets;
    bool has_text;
};

struct socket_tables {
    VECTOR(struct socket_table *) tables;
};

void socket_tables_free(struct socket_tables *tables)
{
    if (!tables)
        return;
    vector_each (entry, &tables->tables) {
        struct socket_table *table = *entry;
        buffer_deinit(&table->text);
        id_map_deinit(&table->line_starts);
        id_map_deinit(&table->by_ends);
        unix_sockets_deinit(&table->unix_sockets);
        free(table);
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

/* One line of a table of TCP or UDP sockets. An end is written as "0100007F:0CEA". */
struct inet_line {
    struct str local, remote;
    uint64_t unsent, unread, inode;
    bool listens;
};

static struct inet_line parse_inet_line(struct str text)
{
    struct inet_line line = {.local = take_column(&text, 1)};
    line.remote = str_next_word(&text);
    line.listens = str_ends_with(line.remote, STR(":0000"));
    struct str queues = take_column(&text, 1);
    if (!str_to_u64(str_next(&queues, ':'), 16, &line.unsent) ||
        !str_to_u64(queues, 16, &line.unread))
        line.unsent = line.unread = 0;
    line.inode = proc_number(take_column(&text, COLUMNS_FROM_QUEUES_TO_INODE));
    return line;
}

/* An IPv6 socket that talks to an IPv4 one has that one's address behind a prefix. */
static struct str plain_end(struct str end)
{
    str_consume(&end, STR("0000000000000000FFFF0000"));
    return end;
}

static uint64_t hash_ends(struct str from, struct str to)
{
    from = plain_end(from);
    to = plain_end(to);
    uint64_t hashes[] = {hash_bytes(from.data, from.size), hash_bytes(to.data, to.size)};
    return hash_bytes(hashes, sizeof hashes);
}

static void index_line(struct socket_table *table, struct str text, uint32_t start)
{
    if (table->protocol->family == AF_UNIX) {
        /* A name with a newline in it can forge a line, so trust neither of two for one socket. */
        uint64_t inode = proc_number(take_column(&text, UNIX_INODE_COLUMN));
        if (inode && id_map_intern(&table->line_starts, inode, start) != start)
            id_map_set(&table->line_starts, inode, (uint32_t)table->text.size);
        return;
    }
    struct inet_line line = parse_inet_line(text);
    if (line.inode)
        id_map_intern(&table->line_starts, line.inode, start);
    if (line.inode && !line.listens)
        id_map_intern(&table->by_ends, hash_ends(line.local, line.remote), start);
}

static void load_text(const struct wait_query *query, struct socket_table *table)
{
    if (table->has_text)
        return;
    table->has_text = true;
    struct proc_path path = proc_path(query->thread, "net/%s", table->protocol->table);
    buffer_append(&table->text, wait_read_proc(query->reader, path.text));
    for (struct str rest = buffer_str(&table->text); rest.size;) {
        uint32_t start = (uint32_t)(table->text.size - rest.size);
        index_line(table, str_next(&rest, '\n'), start);
    }
}

static struct socket_table *table_of(const struct wait_query *query,
                                     const struct protocol *protocol)
{
    if (!query->reader->sockets)
        query->reader->sockets = xcalloc(1, sizeof(struct socket_tables));
    struct socket_tables *known = query->reader->sockets;
    uint64_t namespace = proc_namespace(query->thread, "net");
    vector_each (table, &known->tables)
        if ((*table)->namespace == namespace && (*table)->protocol == protocol)
            return *table;
    struct socket_table *table = xcalloc(1, sizeof *table);
    *table = (struct socket_table){.namespace = namespace, .protocol = protocol};
    if (protocol->family == AF_UNIX)
        unix_sockets_read(query->thread, &table->unix_sockets);
    else
        load_text(query, table);
    vector_push(&known->tables, table);
    return table;
}

/* Empty if `index` doesn't have the key. */
static struct str line_of(const struct socket_table *table, const struct id_map *index,
                          uint64_t key)
{
    struct str rest = str_drop(buffer_str(&table->text), id_map_get(index, key));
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

/* Whether both ends have one address, or the remote one is in 127.0.0.0/8. */
static bool looks_local(const struct inet_line *line)
{
    struct str local = plain_end(line->local), remote = plain_end(line->remote);
    struct str host = str_next(&remote, ':');
    return str_equal(str_next(&local, ':'), host) ||
           (host.size == 8 && str_ends_with(host, STR("7F")));
}

/* The other end has the same two addresses, swapped. A connection that waits to be accepted has
 * none yet. */
static struct inet_line find_tcp_peer(const struct wait_query *query,
                                      const struct socket_table *table, const struct inet_line *own)
{
    uint64_t key = hash_ends(own->remote, own->local);
    struct str text = line_of(table, &table->by_ends, key);
    if (!text.size && looks_local(own)) {
        table = table_of(query, &protocols[table->protocol->family == AF_INET ? TCP6 : TCP4]);
        text = line_of(table, &table->by_ends, key);
    }
    return parse_inet_line(text);
}

static struct socket_facts read_inet(const struct wait_query *query,
                                     const struct socket_table *table, uint64_t inode)
{
    const struct protocol *protocol = table->protocol;
    struct inet_line line = parse_inet_line(line_of(table, &table->line_starts, inode));
    struct str local = inet_address(query->arena, protocol->family, line.local);
    struct str remote = inet_address(query->arena, protocol->family, line.remote);
    struct socket_facts facts = {0};
    if (!local.size)
        return facts;
    facts.description = arena_printf(query->arena, "%s %.*s%s%.*s", protocol->name, STR_ARG(local),
                                     remote.size ? " -> " : "", STR_ARG(remote));
    if (remote.size && (protocol == &protocols[TCP4] || protocol == &protocols[TCP6])) {
        struct inet_line peer = find_tcp_peer(query, table, &line);
        facts.peer = peer.inode;
        facts.queued = line.unsent + peer.unread;
    }
    return facts;
}

/* For where netlink doesn't answer. */
static struct str unix_name_from_proc(const struct wait_query *query, struct socket_table *table,
                                      uint64_t inode)
{
    load_text(query, table);
    struct str line = line_of(table, &table->line_starts, inode);
    take_column(&line, UNIX_INODE_COLUMN);
    return str_drop(line, 1);
}

/* A client's socket has no name. The name that it connected to is on the server's end. */
static struct socket_facts read_unix(const struct wait_query *query, struct socket_table *table,
                                     uint64_t inode)
{
    const struct unix_socket *own = unix_sockets_find(&table->unix_sockets, inode);
    const struct unix_socket *peer =
        own ? unix_sockets_find(&table->unix_sockets, own->peer) : NULL;
    struct socket_facts facts = {.peer = own ? own->peer : 0, .queued = peer ? peer->unread : 0};
    struct str name = own ? own->name : unix_name_from_proc(query, table, inode);
    if (name.size)
        facts.description = arena_printf(query->arena, "unix %.*s", STR_ARG(name));
    else if (peer && peer->name.size)
        facts.description = arena_printf(query->arena, "unix -> %.*s", STR_ARG(peer->name));
    return facts;
}

struct socket_facts wait_read_socket(const struct wait_query *query, int fd, uint64_t inode)
{
    const struct protocol *protocol = protocol_of(query, fd);
    if (!protocol)
        return (struct socket_facts){
            .description = arena_printf(query->arena, "socket %ju", (uintmax_t)inode)};
    struct socket_table *table = table_of(query, protocol);
    struct socket_facts facts = protocol->family == AF_UNIX ? read_unix(query, table, inode)
                                                            : read_inet(query, table, inode);
    if (!facts.description.size)
        facts.description =
            arena_printf(query->arena, "%s socket %ju", protocol->name, (uintmax_t)inode);
    return facts;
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
