#include "process/task.h"

#include <dirent.h>
#include <limits.h>
#include <unistd.h>

#include "base/file.h"

enum { LARGEST_FILE = 16 << 20 };

/* The kernel's task flags, which no header exports. */
enum { PF_EXITING = 0x4, PF_KTHREAD = 0x200000 };

static pid_t parse_id(struct str text)
{
    uint64_t id;
    return str_to_u64(text, 10, &id) && id <= INT_MAX ? (pid_t)id : 0;
}

static uint64_t first_number(struct str words)
{
    uint64_t number;
    return str_to_u64(str_next_word(&words), 10, &number) ? number : 0;
}

int task_read_file(pid_t pid, pid_t tid, const char *name, struct buffer *contents)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    return file_read(path, LARGEST_FILE, contents);
}

/* "tid (name) state parent group session tty tty_group flags …", where the name may hold anything.
 */
static bool parse_stat(struct str text, struct task_stat *stat)
{
    str_next(&text, '(');
    const char *name_end = text.size ? memrchr(text.data, ')', text.size) : NULL;
    if (!name_end)
        return false;
    struct str name = str_take(text, (size_t)(name_end - text.data));
    struct str rest = str_drop(text, name.size + 1), fields[20];
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        fields[i] = str_next_word(&rest);
    uint64_t flags, started;
    if (!str_to_u64(fields[6], 10, &flags) || !str_to_u64(fields[19], 10, &started))
        return false;

    *stat = (struct task_stat){.state = fields[0].data[0],
                               .parent = parse_id(fields[1]),
                               .is_kernel_thread = flags & PF_KTHREAD,
                               .exiting = flags & PF_EXITING,
                               .started = started,
                               .page_faults = first_number(fields[7]) + first_number(fields[9]),
                               .cpu_ticks = first_number(fields[11]) + first_number(fields[12]),
                               .system_ticks = first_number(fields[12]),
                               .children_cpu_ticks =
                                   first_number(fields[13]) + first_number(fields[14])};
    snprintf(stat->name, sizeof stat->name, "%.*s", STR_ARG(name));
    return true;
}

static bool read_stat(const char *path, struct task_stat *stat)
{
    struct buffer text = {0};
    bool found = file_read(path, LARGEST_FILE, &text) == 0 && parse_stat(buffer_str(&text), stat);
    buffer_deinit(&text);
    return found;
}

bool task_read_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, tid);
    return read_stat(path, stat);
}

bool task_read_process_stat(pid_t pid, struct task_stat *stat)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    return read_stat(path, stat);
}

struct str proc_field(struct str text, const char *name)
{
    while (text.size) {
        struct str line = str_next(&text, '\n');
        if (str_consume(&line, str_of(name)) && str_consume(&line, STR(":")))
            return str_trim(line);
    }
    return STR("");
}

static uint64_t last_number(struct str words, uint64_t otherwise)
{
    while (words.size)
        str_to_u64(str_next_word(&words), 10, &otherwise);
    return otherwise;
}

static struct task_status parse_status(struct str text, pid_t tid)
{
    pid_t pid = (pid_t)first_number(proc_field(text, "Tgid"));
    struct str tids = proc_field(text, "NSpid"), users = proc_field(text, "Uid");
    uint64_t filters = first_number(proc_field(text, "Seccomp_filters"));
    return (struct task_status){
        .pid = pid,
        .inner_pid = (pid_t)last_number(proc_field(text, "NStgid"), (uint64_t)pid),
        .inner_tid = (pid_t)last_number(tids, (uint64_t)tid),
        .in_nested_namespace = str_contains(tids, STR("\t")),
        .is_zombie = str_starts_with(proc_field(text, "State"), STR("Z")),
        .has_handlers = !str_equal(proc_field(text, "SigCgt"), STR("0000000000000000")),
        .user = (uid_t)first_number(users),
        .file_user = (uid_t)last_number(users, 0),
        .tracer = (pid_t)first_number(proc_field(text, "TracerPid")),
        /* Before Linux 5.9 they aren't counted. */
        .seccomp_filters =
            filters ? (unsigned)filters : first_number(proc_field(text, "Seccomp")) != 0,
        .voluntary_switches = first_number(proc_field(text, "voluntary_ctxt_switches")),
        .involuntary_switches = first_number(proc_field(text, "nonvoluntary_ctxt_switches")),
    };
}

bool task_read_status(pid_t tid, struct task_status *status)
{
    struct buffer text = {0};
    bool found = task_read_file(tid, tid, "status", &text) == 0;
    *status = found ? parse_status(buffer_str(&text), tid) : (struct task_status){0};
    buffer_deinit(&text);
    return found;
}

static bool list_ids(const char *path, pid_list *ids)
{
    DIR *folder = opendir(path);
    if (!folder)
        return false;
    uint64_t id;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (str_to_u64(str_of(entry->d_name), 10, &id))
            vector_push(ids, (pid_t)id);
    closedir(folder);
    return true;
}

void task_list_processes(pid_list *pids)
{
    list_ids("/proc", pids);
}

bool task_list_descriptors(pid_t pid, pid_list *fds)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    return list_ids(path, fds);
}

void task_list_threads(pid_t pid, pid_list *tids)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    list_ids(path, tids);
}

static void ask_each_thread_for_children(pid_t pid, pid_list *children)
{
    pid_list tids = {0};
    struct buffer text = {0};
    task_list_threads(pid, &tids);
    vector_each (tid, &tids) {
        if (task_read_file(pid, *tid, "children", &text) != 0)
            continue;
        struct str rest = buffer_str(&text);
        for (pid_t child; (child = parse_id(str_next_word(&rest)));)
            vector_push(children, child);
    }
    buffer_deinit(&text);
    vector_deinit(&tids);
}

static void ask_each_process_for_parent(pid_t pid, pid_list *children)
{
    pid_list all = {0};
    task_list_processes(&all);
    vector_each (other, &all) {
        struct task_stat stat;
        if (task_read_stat(*other, *other, &stat) && stat.parent == pid)
            vector_push(children, *other);
    }
    vector_deinit(&all);
}

void task_list_children(pid_t pid, pid_list *children)
{
    /* The quick way is an option of the kernel's build. */
    if (access("/proc/thread-self/children", R_OK) == 0)
        ask_each_thread_for_children(pid, children);
    else
        ask_each_process_for_parent(pid, children);
}

pid_t task_newest_id(void)
{
    struct buffer text = {0};
    struct str last = {0};
    if (file_read("/proc/loadavg", LARGEST_FILE, &text) == 0)
        for (struct str rest = str_trim(buffer_str(&text)); rest.size;)
            last = str_next_word(&rest);
    pid_t id = parse_id(last);
    buffer_deinit(&text);
    return id;
}

void task_read_command(pid_t pid, pid_t tid, struct buffer *command)
{
    if (task_read_file(pid, tid, "cmdline", command) != 0)
        command->size = 0;
    for (size_t i = 0; i < command->size; i++)
        if (command->data[i] == '\0')
            command->data[i] = ' ';
    /* Servers that rewrite their title pad it. */
    while (command->size && command->data[command->size - 1] == ' ')
        command->size--;
}

void task_read_executable(pid_t tid, struct buffer *path)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", tid);
    path->size = 0;
    ssize_t size = readlink(link, buffer_reserve(path, PATH_MAX), PATH_MAX);
    struct str target = {path->data, size > 0 ? (size_t)size : 0};
    str_drop_deleted_mark(&target);
    path->size = target.size;
}
