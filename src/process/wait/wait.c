/* Names a thread's system call, and hands it to the code that understands its arguments. */
#include <fcntl.h>
#include <sys/wait.h>

#include "process/wait/parts.h"

struct wait_reader *wait_reader_new(void)
{
    return xcalloc(1, sizeof(struct wait_reader));
}

void wait_reader_free(struct wait_reader *reader)
{
    if (!reader)
        return;
    buffer_deinit(&reader->text);
    socket_tables_free(reader->sockets);
    lock_tables_free(reader->locks);
    thread_tables_free(reader->threads);
    peer_tables_free(reader->peers);
    id_map_deinit(&reader->shared_mutexes);
    free(reader);
}

static void wait_on_first_descriptor(const struct wait_query *query)
{
    wait_on_descriptor(query, (int)query->arguments[0]);
}

static void wait_on_first_path(const struct wait_query *query)
{
    wait_on_path(query, AT_FDCWD, query->arguments[0]);
}

static void wait_on_path_at(const struct wait_query *query)
{
    wait_on_path(query, (int)query->arguments[0], query->arguments[1]);
}

enum { ANY_CHILD = -1 };

bool wait_is_only_thread(const struct wait_query *query)
{
    struct str status = wait_read_proc(query->reader, proc_path(query->thread, "status").text);
    return proc_number(proc_field(status, "Threads")) == 1;
}

/* 0 if it has several, or another thread that could start one. */
static pid_t only_child(const struct wait_query *query)
{
    if (!wait_is_only_thread(query))
        return 0;
    pid_list children = {0};
    task_list_children(query->thread->pid, &children);
    pid_t child = children.count == 1 ? children.items[0] : 0;
    vector_deinit(&children);
    return child;
}

static void wait_on_child(const struct wait_query *query, pid_t inner_pid)
{
    if (!query->thread->live || (inner_pid <= 0 && inner_pid != ANY_CHILD))
        return;
    pid_t child =
        inner_pid == ANY_CHILD ? only_child(query) : wait_find_thread(query, inner_pid).tid;
    if (!child)
        return;
    query->wait->object = arena_printf(query->arena, "child %d", child);
    query->wait->awaited = child;
}

static void wait_in_wait4(const struct wait_query *query)
{
    wait_on_child(query, (pid_t)query->arguments[0]);
}

static void wait_in_waitid(const struct wait_query *query)
{
    if ((idtype_t)query->arguments[0] == P_PID)
        wait_on_child(query, (pid_t)query->arguments[1]);
    else if ((idtype_t)query->arguments[0] == P_ALL)
        wait_on_child(query, ANY_CHILD);
}

static const struct {
    void (*explain)(const struct wait_query *query);
    const char *syscalls;
} explainers[] = {
    {wait_in_futex, "futex"},
    {wait_in_poll, "poll ppoll"},
    {wait_in_select, "select pselect6"},
    {wait_in_flock, "flock"},
    {wait_in_fcntl, "fcntl"},
    {wait_in_connect, "connect"},
    {wait_in_wait4, "wait4"},
    {wait_in_waitid, "waitid"},
    {wait_on_first_descriptor,
     "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 accept accept4 "
     "recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg sendfile fsync fdatasync syncfs "
     "sync_file_range fallocate ftruncate fstat fstatfs getdents64 ioctl"},
    {wait_on_first_path,
     "open creat stat lstat statfs access readlink chdir mkdir rmdir unlink rename truncate"},
    {wait_on_path_at, "openat openat2 newfstatat statx faccessat faccessat2 readlinkat mkdirat "
                      "unlinkat renameat renameat2"},
};

static struct str restartable_call_in(struct str function)
{
    static const struct str calls[] = {STR_INIT("clock_nanosleep"), STR_INIT("nanosleep"),
                                       STR_INIT("poll"), STR_INIT("futex")};
    for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
        if (str_contains(function, calls[i]))
            return calls[i];
    return STR("");
}

/* After a stop, a few calls continue as restart_syscall, with their arguments still in place. The
 * original call is recognised by the name of the function that made it, or else by the kernel
 * function that the thread sleeps in. */
static struct str restarted_call(struct wait_reader *reader, const struct waiting_thread *thread)
{
    /* From 2.41 on, glibc makes blocking calls through helpers. */
    size_t i = 0;
    while (i < thread->function_count && str_contains(thread->functions[i], STR("syscall_cancel")))
        i++;
    struct str name =
        i < thread->function_count ? restartable_call_in(thread->functions[i]) : STR("");
    if (!name.size && thread->live)
        name = restartable_call_in(wait_read_proc(reader, proc_path(thread, "wchan").text));
    return name.size ? name : STR("restart_syscall");
}

static struct str syscall_name(const struct wait_query *query)
{
    long number = query->thread->call->number;
    struct str name = arch_syscall_name(query->thread->arch, number);
    if (str_equal(name, STR("restart_syscall")))
        return restarted_call(query->reader, query->thread);
    return name.size ? name : arena_printf(query->arena, "syscall_%ld", number);
}

void wait_read(struct wait_reader *reader, const struct waiting_thread *thread, struct arena *arena,
               struct wait *wait)
{
    *wait = (struct wait){0};
    if (!thread->call || thread->call->number < 0)
        return;
    struct wait_query query = {reader, thread, thread->call->arguments, arena, wait};
    wait->syscall = syscall_name(&query);
    for (size_t i = 0; i < ARRAY_SIZE(explainers); i++) {
        if (str_is_one_of(wait->syscall, explainers[i].syscalls)) {
            explainers[i].explain(&query);
            return;
        }
    }
}
