#include "process/access.h"

#include <errno.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "process/live_memory.h"
#include "process/task.h"

/* Another xhstack holds a thread for microseconds; a debugger holds it for good. */
enum { TRACER_CHECKS = 20, TRACER_CHECK_GAP_US = 1000 };

static struct task_status status_of(pid_t tid)
{
    struct task_status status;
    task_read_status(tid, &status);
    return status;
}

static uint64_t yama_scope(void)
{
    struct buffer text = {0};
    uint64_t scope = 0;
    if (file_read("/proc/sys/kernel/yama/ptrace_scope", 16, &text) == 0)
        str_to_u64(str_trim(buffer_str(&text)), 10, &scope);
    buffer_deinit(&text);
    return scope;
}

/* The kernel gives the /proc files of a process that isn't dumpable to root. */
static bool is_dumpable(pid_t tid, uid_t owner)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    struct stat file;
    return stat(path, &file) != 0 || file.st_uid == owner;
}

/* Not getpwuid: it may wait for a directory server, and it loads libraries. */
static const struct passwd *local_user(uid_t id)
{
    FILE *users = fopen("/etc/passwd", "re");
    if (!users)
        return NULL;
    const struct passwd *user;
    do
        user = fgetpwent(users);
    while (user && user->pw_uid != id);
    fclose(users);
    return user;
}

static struct error *explain_denial(pid_t pid, pid_t tid)
{
    uid_t owner = status_of(tid).user;
    uint64_t scope = yama_scope();
    if (scope >= 3)
        return error_new("kernel.yama.ptrace_scope is 3, which forbids it until the next boot");
    if (geteuid() == 0)
        return error_new("permission denied, even to root; in a container, add the capability "
                         "SYS_PTRACE");
    if (!is_dumpable(tid, owner)) {
        struct task_stat stat;
        bool is_fpm = task_read_stat(pid, tid, &stat) && strstr(stat.name, "php");
        return error_new("it is not dumpable, as after a change of user; run as root%s",
                         is_fpm ? ", or set 'process.dumpable = yes' in its PHP-FPM pool"
                                : " (sudo), or for PHP-FPM set 'process.dumpable = yes'");
    }
    if (owner != geteuid()) {
        const struct passwd *user = local_user(owner);
        char number[16];
        snprintf(number, sizeof number, "%u", owner);
        return error_new("permission denied, as it belongs to user %s; run as %sroot, with sudo",
                         user ? user->pw_name : number, owner ? "that user or as " : "");
    }
    if (scope > 0)
        return error_new("kernel.yama.ptrace_scope is %d; run with sudo%s", (int)scope,
                         scope == 1 ? ", or start it with 'xhstack record -- COMMAND'" : "");
    return error_new("permission denied, as it has rights that you lack; run as root, with sudo");
}

static struct error *check_permission(pid_t pid, pid_t tid)
{
    /* The kernel checks the permission before the address. */
    struct live_memory live;
    live_memory_init(&live, tid);
    char byte;
    if (memory_read(&live.memory, 0, 1, &byte) || live.failure == EFAULT || live.failure == ESRCH)
        return NULL;
    if (live.failure == EPERM || live.failure == EACCES)
        return explain_denial(pid, tid);
    return error_errno(live.failure, "its memory can't be read");
}

static struct error *check_untraced(pid_t tid)
{
    pid_t tracer = 0;
    for (int i = 0; i < TRACER_CHECKS; i++) {
        tracer = status_of(tid).tracer;
        if (!tracer)
            return NULL;
        usleep(TRACER_CHECK_GAP_US);
    }
    pid_t tracer_pid = status_of(tracer).pid;
    struct task_stat stat;
    return error_new(
        "it is already traced by %s (pid %d); detach that first, or leave out --stop and --freeze",
        task_read_stat(tracer_pid, tracer_pid, &stat) ? stat.name : "another process",
        tracer_pid ? tracer_pid : tracer);
}

static struct error *find_live_thread(pid_t pid, pid_t *live_tid)
{
    struct task_stat stat = {0};
    *live_tid = pid;
    if (task_read_stat(pid, pid, &stat) && stat.is_kernel_thread)
        return error_new("it is a kernel thread, with no user stack; read /proc/%d/stack", pid);
    if (stat.state && !stat.exiting)
        return NULL;

    pid_t parent = stat.parent;
    pid_list tids = {0};
    task_list_threads(pid, &tids);
    *live_tid = 0;
    vector_each (tid, &tids)
        if (!*live_tid && task_read_stat(pid, *tid, &stat) && !stat.exiting)
            *live_tid = *tid;
    vector_deinit(&tids);
    if (*live_tid)
        return NULL;
    return error_coded(ESRCH, "it has exited, and is a zombie until its parent (pid %d) reaps it",
                       parent);
}

/* If not, an id would mean one process to /proc and another to ptrace. */
static bool is_proc_of_our_namespace(void)
{
    char link[16];
    ssize_t size = readlink("/proc/self", link, sizeof link);
    uint64_t own_pid;
    if (size < 0)
        return access("/proc/1", F_OK) != 0; /* none at all has a message of its own */
    return str_to_u64((struct str){link, (size_t)size}, 10, &own_pid) && (pid_t)own_pid == getpid();
}

static struct error *check(pid_t id, bool will_stop, pid_t *pid, pid_t *live_tid)
{
    if (!is_proc_of_our_namespace())
        return error_new("/proc is that of another PID namespace; enter both namespaces "
                         "(nsenter -p -m) or neither, or mount a new /proc");
    *pid = status_of(id).pid;
    if (!*pid && getpgid(id) >= 0)
        return error_new("/proc hides it from you, or isn't mounted; run as root, with sudo");
    if (!*pid)
        return error_coded(ESRCH, "no such process; check the id with ps or pidof");
    if (*pid == getpid())
        return error_new("that is xhstack itself; check the id with ps or pidof");

    struct error *error = find_live_thread(*pid, live_tid);
    if (!error)
        error = check_permission(*pid, *live_tid);
    if (!error && will_stop)
        error = check_untraced(*live_tid);
    return error;
}

struct error *access_check(pid_t id, bool will_stop, pid_t *pid, pid_t *live_tid)
{
    return error_context(check(id, will_stop, pid, live_tid), "cannot inspect process %d", id);
}
