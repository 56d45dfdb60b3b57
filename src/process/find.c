#include "process/find.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"

enum { LONGEST_TASK_NAME = 15, LARGEST_PROCESS_LIST = 64 << 20 };

static bool has_stacks(pid_t pid, struct task_stat *stat)
{
    if (pid == getpid() || !task_read_stat(pid, pid, stat) || stat->is_kernel_thread)
        return false;
    if (!stat->exiting)
        return true;
    /* The main thread may end before the others. */
    pid_list tids = {0};
    task_list_threads(pid, &tids);
    bool has_others = tids.count > 1;
    vector_deinit(&tids);
    return has_others;
}

static bool is_path_of(struct str path, struct str name)
{
    return str_equal(path, name) || str_equal(str_basename(path), name);
}

static bool command_goes_by(struct str command, struct str task_name, struct str name)
{
    /* Servers retitle themselves, as in "php-fpm: pool www". */
    struct str program = str_next_word(&command);
    program.size -= str_ends_with(program, STR(":"));
    if (is_path_of(program, name))
        return true;
    /* A script gives the task its name, cut short. The whole of it follows the interpreter's. */
    if (!str_equal(task_name, str_take(str_basename(name), LONGEST_TASK_NAME)))
        return false;
    while (command.size)
        if (is_path_of(str_next_word(&command), name))
            return true;
    return false;
}

static bool goes_by(pid_t pid, struct str task_name, struct str name, struct buffer *scratch)
{
    if (str_equal(task_name, name))
        return true;
    task_read_executable(pid, scratch);
    if (is_path_of(buffer_str(scratch), name))
        return true;
    task_read_command(pid, pid, scratch);
    return command_goes_by(buffer_str(scratch), task_name, name);
}

struct error *find_processes_by_name(const char *name, pid_list *pids)
{
    size_t before = pids->count;
    pid_list all = {0};
    struct buffer scratch = {0};
    struct task_stat stat, similar = {0};
    task_list_processes(&all);
    vector_each (pid, &all) {
        if (!has_stacks(*pid, &stat))
            continue;
        if (goes_by(*pid, str_of(stat.name), str_of(name), &scratch))
            vector_push(pids, *pid);
        else if (str_contains(str_of(stat.name), str_of(name)))
            similar = stat;
    }
    buffer_deinit(&scratch);
    vector_deinit(&all);
    if (pids->count > before)
        return NULL;
    if (similar.name[0])
        return error_new("no process is named '%s'; did you mean '%s'?", name, similar.name);
    return error_new("no process is named '%s'; is the program running?", name);
}

/* Returns 0 or an errno value. */
static int read_members(const char *folder, pid_list *pids)
{
    struct buffer text = {0};
    char *path = xasprintf("%s/cgroup.procs", folder);
    int code = file_read(path, LARGEST_PROCESS_LIST, &text);
    for (struct str rest = buffer_str(&text); code == 0 && rest.size;) {
        uint64_t pid;
        struct task_stat stat;
        if (str_to_u64(str_next_word(&rest), 10, &pid) && pid <= INT_MAX &&
            has_stacks((pid_t)pid, &stat))
            vector_push(pids, (pid_t)pid);
    }
    free(path);
    buffer_deinit(&text);
    return code;
}

static int read_cgroup(const char *folder, pid_list *pids)
{
    int code = read_members(folder, pids);
    DIR *listing = code ? NULL : opendir(folder);
    if (!listing)
        return code ? code : errno;
    for (const struct dirent *entry; code == 0 && (entry = readdir(listing));) {
        if (entry->d_type != DT_DIR || str_is_one_of(str_of(entry->d_name), ". .."))
            continue;
        char *below = xasprintf("%s/%s", folder, entry->d_name);
        code = read_cgroup(below, pids);
        free(below);
        /* It was removed just now, or it holds only threads, whose processes are listed above. */
        if (code == ENOENT || code == ENODEV || code == EOPNOTSUPP)
            code = 0;
    }
    closedir(listing);
    return code;
}

struct error *find_processes_in_cgroup(const char *path, pid_list *pids)
{
    /* The last two are where systemd keeps its tree on hosts with the first version of cgroups. */
    static const char *const roots[] = {"", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/",
                                        "/sys/fs/cgroup/systemd/"};
    size_t before = pids->count;
    int code = ENOENT;
    for (size_t i = 0; i < ARRAY_SIZE(roots) && (code == ENOENT || code == ENOTDIR); i++) {
        char *folder = xasprintf("%s%s", roots[i], path);
        code = read_cgroup(folder, pids);
        free(folder);
    }
    if (code == ENOENT || code == ENOTDIR)
        return error_new("%s is not a cgroup; /proc/PID/cgroup names that of a process", path);
    if (code)
        return error_errno(code, "cannot read the cgroup %s", path);
    return pids->count > before ? NULL : error_new("the cgroup %s holds no process", path);
}
