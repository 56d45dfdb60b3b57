/* Finds who holds the file lock that a thread waits for.
 *
 * /proc/locks is not proof. It names the process that took a lock, which may since have exited or
 * left the descriptor to a child. And on overlayfs or btrfs, its device numbers differ from stat's.
 * So it only says where to search first. The proof is a descriptor of the same file whose fdinfo
 * lists the lock. */
#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "process/wait/parts.h"

enum lock_kind { LOCK_KIND_FLOCK, LOCK_KIND_POSIX, LOCK_KIND_OFD };

#define END_OF_FILE UINT64_MAX

struct lock {
    enum lock_kind kind;
    bool exclusive;
    uint64_t major, minor, inode;
    uint64_t first, last; /* bytes */
    pid_t pid;            /* in `taken`, who took it, or 0; else the process that has `fd` */
    int fd;
};

typedef VECTOR(struct lock) lock_list;

struct lock_tables {
    lock_list taken;        /* from /proc/locks */
    lock_list held;         /* from the descriptors of the processes in `searched` */
    struct id_map searched; /* by pid: whether we were allowed to look */
    bool searched_all;
};

void lock_tables_free(struct lock_tables *tables)
{
    if (!tables)
        return;
    vector_deinit(&tables->taken);
    vector_deinit(&tables->held);
    id_map_deinit(&tables->searched);
    free(tables);
}

/* "1: POSIX  ADVISORY  WRITE 812 fe:01:4711 0 EOF". Fails on a waiter's line, and on a lease. */
static bool parse_lock(struct str line, struct lock *lock)
{
    *lock = (struct lock){0};
    str_next_word(&line);
    struct str kind = str_next_word(&line);
    if (str_equal(kind, STR("POSIX")))
        lock->kind = LOCK_KIND_POSIX;
    else if (str_equal(kind, STR("OFDLCK")))
        lock->kind = LOCK_KIND_OFD;
    else if (!str_equal(kind, STR("FLOCK")))
        return false;
    str_next_word(&line);
    lock->exclusive = str_equal(str_next_word(&line), STR("WRITE"));
    lock->pid = (pid_t)proc_number(str_next_word(&line));
    struct str file = str_next_word(&line);
    lock->first = proc_number(str_next_word(&line));
    if (!str_to_u64(str_next_word(&line), 10, &lock->last))
        lock->last = END_OF_FILE;
    return str_to_u64(str_next(&file, ':'), 16, &lock->major) &&
           str_to_u64(str_next(&file, ':'), 16, &lock->minor) && str_to_u64(file, 10, &lock->inode);
}

static struct lock_tables *tables_of(struct wait_reader *reader)
{
    if (reader->locks)
        return reader->locks;
    reader->locks = xcalloc(1, sizeof *reader->locks);
    struct lock lock;
    for (struct str rest = wait_read_proc(reader, "/proc/locks"); rest.size;)
        if (parse_lock(str_next(&rest, '\n'), &lock))
            vector_push(&reader->locks->taken, lock);
    return reader->locks;
}

/* Notes the locks that a process holds, once. Returns whether it could be looked at. */
static bool search_process(struct wait_reader *reader, pid_t pid)
{
    uint32_t known = id_map_get(&reader->locks->searched, (uint64_t)pid);
    if (known != NO_ID)
        return known;
    const struct waiting_thread process = {.pid = pid, .tid = pid};
    pid_list fds = {0};
    bool allowed = task_list_descriptors(pid, &fds);
    vector_each (fd, &fds) {
        struct str rest = wait_read_proc(reader, proc_path(&process, "fdinfo/%d", *fd).text);
        while (rest.size) {
            struct str line = str_next(&rest, '\n');
            struct lock lock;
            if (!str_consume(&line, STR("lock:")) || !parse_lock(line, &lock))
                continue;
            lock.pid = pid;
            lock.fd = *fd;
            vector_push(&reader->locks->held, lock);
        }
    }
    vector_deinit(&fds);
    id_map_set(&reader->locks->searched, (uint64_t)pid, allowed);
    return allowed;
}

static void search_all_processes(struct wait_reader *reader)
{
    if (reader->locks->searched_all)
        return;
    reader->locks->searched_all = true;
    pid_list pids = {0};
    task_list_processes(&pids);
    vector_each (pid, &pids)
        search_process(reader, *pid);
    vector_deinit(&pids);
}

/* Uses only the kernel's cache, since a network file system's server may be what is stuck. */
static bool stat_descriptor(const struct waiting_thread *thread, int fd, struct statx *status)
{
    return statx(AT_FDCWD, proc_path(thread, "fd/%d", fd).text, AT_STATX_DONT_SYNC, STATX_INO,
                 status) == 0;
}

static bool conflicts(const struct lock *wanted, const struct lock *other)
{
    if (wanted->kind == LOCK_KIND_POSIX && other->kind == LOCK_KIND_POSIX &&
        wanted->pid == other->pid)
        return false;
    return wanted->inode == other->inode && (wanted->exclusive || other->exclusive) &&
           (wanted->kind == LOCK_KIND_FLOCK) == (other->kind == LOCK_KIND_FLOCK) &&
           wanted->first <= other->last && other->first <= wanted->last;
}

/* Whether the lock belongs to the very open file that the waiter asks through, under whatever
 * number and in whichever process. Such a lock is the waiter's own, and is no obstacle. */
static bool is_own(const struct lock_tables *tables, const struct lock *wanted,
                   const struct lock *held)
{
    if (held->kind != wanted->kind || held->kind == LOCK_KIND_POSIX)
        return false;
    long order = syscall(SYS_kcmp, wanted->pid, held->pid, KCMP_FILE, wanted->fd, held->fd);
    if (order >= 0)
        return order == 0;
    /* Where kcmp is forbidden, any lock that the waiter's descriptor lists too may be its own. */
    vector_each (own, &tables->held)
        if (own->pid == wanted->pid && own->fd == wanted->fd && own->kind == held->kind &&
            own->exclusive == held->exclusive && own->first == held->first &&
            own->last == held->last)
            return true;
    return false;
}

static bool blocks(const struct lock_tables *tables, const struct lock *wanted,
                   const struct lock *held)
{
    struct statx status;
    return conflicts(wanted, held) && !is_own(tables, wanted, held) &&
           stat_descriptor(&(struct waiting_thread){.pid = held->pid, .tid = held->pid}, held->fd,
                           &status) &&
           status.stx_dev_major == wanted->major && status.stx_dev_minor == wanted->minor &&
           status.stx_ino == wanted->inode;
}

static bool holds(const struct lock_tables *tables, pid_t pid, const struct lock *wanted)
{
    vector_each (held, &tables->held)
        if (held->pid == pid && blocks(tables, wanted, held))
            return true;
    return false;
}

/* If several processes share an inherited descriptor, picks the lowest pid, which is usually the
 * parent. The waiter is picked only if there is no other, since it has often just inherited the
 * descriptor. */
static pid_t any_holder(const struct lock_tables *tables, const struct lock *wanted)
{
    pid_t holder = 0;
    vector_each (held, &tables->held)
        if (held->pid != wanted->pid && (!holder || held->pid < holder) &&
            blocks(tables, wanted, held))
            holder = held->pid;
    return !holder && holds(tables, wanted->pid, wanted) ? wanted->pid : holder;
}

/* Another user's descriptors can't be read, so only /proc/locks is left. That proves the holder of
 * a POSIX lock, which can't pass to another process. For the other kinds, only say who took the
 * lock. */
static pid_t holder_from_proc_locks(const struct wait_query *query, const struct lock *wanted)
{
    vector_each (taken, &query->reader->locks->taken) {
        if (!taken->pid || !conflicts(wanted, taken) || taken->major != wanted->major ||
            taken->minor != wanted->minor || search_process(query->reader, taken->pid))
            continue;
        if (taken->kind == LOCK_KIND_POSIX)
            return taken->pid;
        query->wait->object = arena_printf(query->arena, "lock taken by process %d", taken->pid);
    }
    return 0;
}

static pid_t find_holder(const struct wait_query *query, const struct lock *wanted)
{
    struct lock_tables *tables = tables_of(query->reader);
    search_process(query->reader, wanted->pid);
    vector_each (taken, &tables->taken)
        if (taken->pid && conflicts(wanted, taken) && search_process(query->reader, taken->pid) &&
            holds(tables, taken->pid, wanted))
            return taken->pid;
    search_all_processes(query->reader);
    pid_t holder = any_holder(tables, wanted);
    return holder ? holder : holder_from_proc_locks(query, wanted);
}

/* The caller fills in the kind and the range of `wanted`. */
static void wait_on_lock(const struct wait_query *query, struct lock wanted)
{
    struct statx status;
    wanted.pid = query->thread->pid;
    wanted.fd = (int)query->arguments[0];
    if (!query->thread->live || !stat_descriptor(query->thread, wanted.fd, &status))
        return;
    wanted.major = status.stx_dev_major;
    wanted.minor = status.stx_dev_minor;
    wanted.inode = status.stx_ino;
    query->wait->holder = query->wait->holder_pid = find_holder(query, &wanted);
}

void wait_in_flock(const struct wait_query *query)
{
    int operation = (int)query->arguments[1];
    wait_on_descriptor(query, (int)query->arguments[0]);
    if (operation == LOCK_SH || operation == LOCK_EX)
        wait_on_lock(query, (struct lock){.kind = LOCK_KIND_FLOCK,
                                          .exclusive = operation == LOCK_EX,
                                          .last = END_OF_FILE});
}

/* Fails for a range counted from the file's end, which may have moved since the call. */
static bool find_range(const struct wait_query *query, const struct flock *request,
                       struct lock *lock)
{
    uint64_t start = (uint64_t)request->l_start, length = (uint64_t)request->l_len;
    if (request->l_whence == SEEK_CUR) {
        struct proc_path info = proc_path(query->thread, "fdinfo/%d", (int)query->arguments[0]);
        start += proc_number(proc_field(wait_read_proc(query->reader, info.text), "pos"));
    } else if (request->l_whence != SEEK_SET) {
        return false;
    }
    lock->first = request->l_len < 0 ? start + length : start;
    lock->last = request->l_len < 0 ? start - 1 : length ? start + length - 1 : END_OF_FILE;
    return true;
}

void wait_in_fcntl(const struct wait_query *query)
{
    int command = (int)query->arguments[1];
    struct flock request;
    wait_on_descriptor(query, (int)query->arguments[0]);
    if ((command != F_SETLKW && command != F_OFD_SETLKW) || !query->thread->live ||
        !memory_read(query->thread->memory, query->arguments[2], sizeof request, &request))
        return;
    struct lock wanted = {.kind = command == F_SETLKW ? LOCK_KIND_POSIX : LOCK_KIND_OFD,
                          .exclusive = request.l_type == F_WRLCK};
    if (request.l_type != F_UNLCK && find_range(query, &request, &wanted))
        wait_on_lock(query, wanted);
}
