#include "record/reattach.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

enum {
    /* A program may start before its predecessor is quite gone, and a daemon forks as it starts. */
    OVERLAP_SECONDS = 5,
    PID_FILE_SLACK_SECONDS = 2,
    LARGEST_PID_FILE = 4096,
};

static uint64_t ticks_of_ns(int64_t ns)
{
    return (uint64_t)(ns / (NS_PER_SECOND / sysconf(_SC_CLK_TCK)));
}

/* With the pid, it names a process for good. 0 if it has ended. */
static uint64_t start_time(pid_t pid)
{
    struct task_stat stat;
    if (!task_read_stat(pid, pid, &stat))
        return 0;
    /* A process lives on without its main thread. */
    pid_list tids = {0};
    if (stat.exiting)
        task_list_threads(pid, &tids);
    bool ended = stat.exiting && tids.count <= 1;
    vector_deinit(&tids);
    return ended ? 0 : stat.started + !stat.started;
}

static bool append_link(pid_t pid, const char *name, struct buffer *identity)
{
    char link[64], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/%d/%s", pid, name);
    ssize_t size = readlink(link, target, sizeof target);
    if (size <= 0)
        return false;
    /* An upgrade replaces the executable before it restarts the program. */
    struct str path = {target, (size_t)size};
    if (str_ends_with(path, STR(" (deleted)")))
        path.size -= STR(" (deleted)").size;
    buffer_printf(identity, "%.*s\n", STR_ARG(path));
    return true;
}

/* A restarted container gets new namespaces, but keeps its cgroup. So namespaces are compared
 * unless the process has both a PID namespace and a cgroup that aren't ours. */
static bool append_container(pid_t pid, struct buffer *identity)
{
    struct buffer cgroup = {0}, our_cgroup = {0}, namespace = {0}, our_namespace = {0};
    if (task_read_file(pid, pid, "cgroup", &cgroup) ||
        task_read_file(getpid(), getpid(), "cgroup", &our_cgroup))
        cgroup.size = our_cgroup.size = 0;
    bool known =
        append_link(pid, "ns/pid", &namespace) && append_link(getpid(), "ns/pid", &our_namespace);
    buffer_append(identity, buffer_str(&cgroup));
    if (str_equal(buffer_str(&cgroup), buffer_str(&our_cgroup)) ||
        str_equal(buffer_str(&namespace), buffer_str(&our_namespace)))
        buffer_append(identity, buffer_str(&namespace));
    buffer_deinit(&cgroup);
    buffer_deinit(&our_cgroup);
    buffer_deinit(&namespace);
    buffer_deinit(&our_namespace);
    return known;
}

static bool append_user_and_command(pid_t pid, struct buffer *identity)
{
    struct buffer text = {0};
    bool known = task_read_file(pid, pid, "status", &text) == 0;
    buffer_printf(identity, "%ju\n", (uintmax_t)task_status_number(buffer_str(&text), "Uid"));
    task_read_command(pid, pid, &text);
    buffer_append(identity, buffer_str(&text));
    buffer_deinit(&text);
    return known;
}

/* Fails early if the executable isn't that of `like`, which spares most processes a closer look.
 * A process that exits meanwhile loses its executable first, so that is asked for last as well. */
static bool read_identity(pid_t pid, struct str like, struct buffer *identity)
{
    identity->size = 0;
    return append_link(pid, "exe", identity) &&
           (!like.size || str_starts_with(like, buffer_str(identity))) &&
           append_link(pid, "cwd", identity) && append_container(pid, identity) &&
           append_user_and_command(pid, identity) && append_link(pid, "exe", identity);
}

/* A program may change its title, user or folder well after it starts. */
static void refresh_identity(struct followed *one)
{
    struct buffer fresh = {0};
    if (!one->pid_file && read_identity(one->pid, STR(""), &fresh)) {
        one->identity.size = 0;
        buffer_append(&one->identity, buffer_str(&fresh));
    }
    buffer_deinit(&fresh);
}

static bool is_followed(const followed_list *list, pid_t pid)
{
    vector_each (one, list)
        if (one->pid == pid)
            return true;
    return false;
}

/* The oldest that fits: the others may be its children, before they change their titles. */
static pid_t find_by_identity(const followed_list *list, const struct followed *one)
{
    struct str wanted = buffer_str(&one->identity);
    struct buffer identity = {0};
    pid_list pids = {0};
    task_list_processes(&pids);
    pid_t oldest = 0;
    uint64_t oldest_start = UINT64_MAX;
    vector_each (pid, &pids) {
        if (!wanted.size || is_followed(list, *pid) || !read_identity(*pid, wanted, &identity) ||
            !str_equal(buffer_str(&identity), wanted))
            continue;
        uint64_t started = start_time(*pid);
        if (started >= one->earliest_heir && started < oldest_start) {
            oldest = *pid;
            oldest_start = started;
        }
    }
    vector_deinit(&pids);
    buffer_deinit(&identity);
    return oldest;
}

/* A process that started after the file was written has only inherited a dead one's id. */
static pid_t find_by_file(const char *path)
{
    struct buffer text = {0};
    struct stat status;
    uint64_t pid = 0;
    if (stat(path, &status) == 0 && file_read(path, LARGEST_PID_FILE, &text) == 0) {
        struct str rest = buffer_str(&text);
        int64_t boot_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
        int64_t written_ns = (status.st_mtime + PID_FILE_SLACK_SECONDS) * NS_PER_SECOND - boot_ns;
        if (!str_to_u64(str_next_word(&rest), 10, &pid) || pid > INT_MAX || written_ns < 0 ||
            start_time((pid_t)pid) > ticks_of_ns(written_ns))
            pid = 0;
    }
    buffer_deinit(&text);
    return (pid_t)pid;
}

void followed_list_deinit(followed_list *list)
{
    vector_each (one, list)
        buffer_deinit(&one->identity);
    vector_deinit(list);
}

void follow_process(followed_list *list, pid_t pid)
{
    struct followed one = {.pid = pid,
                           .started = start_time(pid),
                           .earliest_heir = ticks_of_ns(clock_ns(CLOCK_BOOTTIME))};
    refresh_identity(&one);
    vector_push(list, one);
}

void follow_pid_file(followed_list *list, const char *path)
{
    vector_push(list, (struct followed){.pid_file = path});
}

enum life_event followed_check(const followed_list *list, struct followed *one)
{
    if (one->pid && (!one->started || start_time(one->pid) != one->started)) {
        one->pid = 0;
        return LIFE_ENDED;
    }
    if (one->pid) {
        int64_t earliest_ns = clock_ns(CLOCK_BOOTTIME) - OVERLAP_SECONDS * NS_PER_SECOND;
        if (earliest_ns > 0 && ticks_of_ns(earliest_ns) > one->earliest_heir)
            one->earliest_heir = ticks_of_ns(earliest_ns);
        refresh_identity(one);
        return LIFE_GOES_ON;
    }
    pid_t pid = one->pid_file ? find_by_file(one->pid_file) : find_by_identity(list, one);
    one->started = pid ? start_time(pid) : 0;
    if (!one->started)
        return LIFE_GOES_ON;
    one->pid = pid;
    return LIFE_BEGAN;
}
