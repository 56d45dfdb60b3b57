/* What the files behind wait.h share. */
#pragma once

#include "base/buffer.h"
#include "base/hash.h"
#include "process/task.h"
#include "process/wait/wait.h"

/* Each table is read when first needed. */
struct wait_reader {
    struct buffer text; /* what `wait_read_proc` read last */
    struct socket_tables *sockets;
    struct lock_tables *locks;
    struct thread_tables *threads;
    struct peer_tables *peers;
    struct id_map shared_mutexes; /* whether a mutex's owner maps it too */
};

/* One thread's wait, being worked out. */
struct wait_query {
    struct wait_reader *reader;
    const struct waiting_thread *thread;
    const uint64_t *arguments; /* of its system call */
    struct arena *arena;
    struct wait *wait;
};

/* proc.c: reading /proc. What can't be read is empty. */

struct proc_path {
    char text[96];
};

/* The path of one of a thread's files: `proc_path(thread, "fd/%d", fd).text`. */
struct proc_path proc_path(const struct waiting_thread *thread, const char *format, ...)
    PRINTF_LIKE(2);

/* The file's text, until the next call. */
struct str wait_read_proc(struct wait_reader *reader, const char *path);

struct str wait_read_link(struct arena *arena, const char *path);

/* 0 for what isn't a decimal number. */
uint64_t proc_number(struct str text);

/* Tells the thread's namespace of a `kind` ("net", "pid") from others; 0 if unknown. */
uint64_t proc_namespace(const struct waiting_thread *thread, const char *kind);

/* descriptor.c: each sets the wait's path or object. */

void wait_on_descriptor(const struct wait_query *query, int fd);
void wait_on_path(const struct wait_query *query, int folder_fd, uint64_t path_address);
void wait_in_poll(const struct wait_query *query);
void wait_in_select(const struct wait_query *query);

/* socket.c */

struct socket_facts {
    struct str description; /* in words, with its addresses where they can be found */
    uint64_t peer;          /* the inode of the other end; 0 if that is unknown, or not local */
    uint64_t queued;        /* as in `struct wait` */
};

struct socket_facts wait_read_socket(const struct wait_query *query, int fd, uint64_t inode);
void wait_in_connect(const struct wait_query *query);
void socket_tables_free(struct socket_tables *tables);

/* unix_peer.c */

struct unix_socket {
    struct str name;
    uint32_t peer;   /* its inode; 0 for none */
    uint32_t unread; /* bytes that wait to be read from this socket */
};

struct unix_sockets {
    VECTOR(struct unix_socket) all;
    struct id_map by_inode;
    struct arena names;
};

/* Adds those of the thread's network namespace, if the kernel will tell. */
void unix_sockets_read(const struct waiting_thread *thread, struct unix_sockets *sockets);
/* NULL if there is none. */
const struct unix_socket *unix_sockets_find(const struct unix_sockets *sockets, uint64_t inode);
void unix_sockets_deinit(struct unix_sockets *sockets);

/* peer.c: each sets the wait's peers. */

/* Does nothing unless `fd`, whose link in /proc reads `link`, is a pipe. */
void wait_find_pipe_peers(const struct wait_query *query, int fd, struct str link);
/* `inode` is that of the other end. */
void wait_find_socket_peers(const struct wait_query *query, uint64_t inode);
void peer_tables_free(struct peer_tables *tables);

/* file_lock.c */

void wait_in_flock(const struct wait_query *query);
void wait_in_fcntl(const struct wait_query *query);
void lock_tables_free(struct lock_tables *tables);

/* futex.c */

void wait_in_futex(const struct wait_query *query);

/* thread.c: from the ids that a target uses, in its PID namespace, to ours. */

struct thread_id {
    pid_t pid, tid; /* both 0 for no such thread, or one that has exited */
};

/* Among the threads of the waiting thread's own process. */
struct thread_id wait_find_sibling(const struct wait_query *query, pid_t inner_tid);
/* Among all the threads in its PID namespace. */
struct thread_id wait_find_thread(const struct wait_query *query, pid_t inner_tid);

/* Whether the waiter, which must be live, is alone in its process. */
bool wait_is_only_thread(const struct wait_query *query);
void thread_tables_free(struct thread_tables *tables);
