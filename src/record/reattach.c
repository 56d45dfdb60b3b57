#include "record/reattach.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "process/task.h"

enum {
    /* A program may start before its predecessor is quite gone, and a daemon forks as it starts. */
    OVERLAP_SECONDS = 5,
    PID_FILE_SLACK_SECONDS = 2,
    LARGEST_PID_FILE = 4096,
};

/* One program, across its restarts. Times are in clock ticks since boot, as /proc has them. */
struct followed_program {
    pid_t pid;            /* 0 while it isn't running */
    const char *pid_file; /* says which process it is; if NULL, `identity` does */
    struct buffer identity;
    uint64_t started;
    uint64_t earliest_restart; /* a process that started before this is just another instance */
};

static uint64_t ticks_of_ns(int64_t ns)
{
    return (uint64_t)(ns / (NS_PER_SECOND / sysconf(_SC_CLK_TCK)));
}

/* Together with the pid, this identifies a process even when pids are reused. 0 if it has ended. */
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
    str_drop_deleted_mark(&path);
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
    struct task_status status;
    bool known = task_read_status(pid, &status);
    buffer_printf(identity, "%ju\n", (uintmax_t)status.user);
    task_read_command(pid, pid, &text);
    buffer_append(identity, buffer_str(&text));
    buffer_deinit(&text);
    return known;
}

/* Fails early if the executable differs from the one in the identity `like`, so that little is read
 * of most processes. The executable is read again at the end: it is the first thing that an exiting
 * process loses, so this detects one that exited while we read. */
static bool read_identity(pid_t pid, struct str like, struct buffer *identity)
{
    identity->size = 0;
    return append_link(pid, "exe", identity) &&
           (!like.size || str_starts_with(like, buffer_str(identity))) &&
           append_link(pid, "cwd", identity) && append_container(pid, identity) &&
           append_user_and_command(pid, identity) && append_link(pid, "exe", identity);
}

/* A program may change its title, user or folder well after it starts. */
static void refresh_identity(struct followed_program *program)
{
    struct buffer fresh = {0};
    if (!program->pid_file && read_identity(program->pid, STR(""), &fresh)) {
        program->identity.size = 0;
        buffer_append(&program->identity, buffer_str(&fresh));
    }
    buffer_deinit(&fresh);
}

static bool is_followed(const struct reattacher *reattacher, pid_t pid)
{
    vector_each (program, &reattacher->programs)
        if (program->pid == pid)
            return true;
    return false;
}

/* Picks the oldest process that matches. Younger ones may be its children, which look the same
 * until they change their titles. */
static pid_t find_by_identity(const struct reattacher *reattacher,
                              const struct followed_program *program)
{
    struct str wanted = buffer_str(&program->identity);
    struct buffer identity = {0};
    pid_list pids = {0};
    task_list_processes(&pids);
    pid_t oldest = 0;
    uint64_t oldest_start = UINT64_MAX;
    vector_each (pid, &pids) {
        if (!wanted.size || is_followed(reattacher, *pid) ||
            !read_identity(*pid, wanted, &identity) || !str_equal(buffer_str(&identity), wanted))
            continue;
        uint64_t started = start_time(*pid);
        if (started >= program->earliest_restart && started < oldest_start) {
            oldest = *pid;
            oldest_start = started;
        }
    }
    vector_deinit(&pids);
    buffer_deinit(&identity);
    return oldest;
}

/* If the process started after the file was written, it only reuses the id of one that has ended.
 */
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

void reattacher_init(struct reattacher *reattacher, struct recorder *recorder,
                     struct warnings *warnings)
{
    *reattacher = (struct reattacher){.recorder = recorder, .warnings = warnings};
}

void reattacher_deinit(struct reattacher *reattacher)
{
    vector_each (program, &reattacher->programs)
        buffer_deinit(&program->identity);
    vector_deinit(&reattacher->programs);
}

void reattacher_follow_process(struct reattacher *reattacher, pid_t pid)
{
    struct followed_program program = {.pid = pid,
                                       .started = start_time(pid),
                                       .earliest_restart = ticks_of_ns(clock_ns(CLOCK_BOOTTIME))};
    refresh_identity(&program);
    vector_push(&reattacher->programs, program);
}

void reattacher_follow_pid_file(struct reattacher *reattacher, const char *path)
{
    vector_push(&reattacher->programs, (struct followed_program){.pid_file = path});
    reattacher_check(reattacher);
    if (!vector_last(&reattacher->programs)->pid)
        warnings_add(reattacher->warnings, "%s names no running process yet; waiting for one",
                     path);
}

static void check_running(const struct reattacher *reattacher, struct followed_program *program)
{
    if (!program->started || start_time(program->pid) != program->started) {
        warnings_add(reattacher->warnings, "process %d has ended; waiting for it to start again",
                     program->pid);
        program->pid = 0;
        return;
    }
    int64_t earliest_ns = clock_ns(CLOCK_BOOTTIME) - OVERLAP_SECONDS * NS_PER_SECOND;
    if (earliest_ns > 0 && ticks_of_ns(earliest_ns) > program->earliest_restart)
        program->earliest_restart = ticks_of_ns(earliest_ns);
    refresh_identity(program);
}

static void try_to_reattach(const struct reattacher *reattacher, struct followed_program *program)
{
    pid_t pid =
        program->pid_file ? find_by_file(program->pid_file) : find_by_identity(reattacher, program);
    program->started = pid ? start_time(pid) : 0;
    if (!program->started)
        return;
    program->pid = pid;
    struct error *error = recorder_add_process(reattacher->recorder, pid);
    if (error)
        warnings_add(reattacher->warnings, "%s", error->message);
    else
        warnings_add(reattacher->warnings, "now sampling process %d", pid);
    error_free(error);
}

void reattacher_check(struct reattacher *reattacher)
{
    vector_each (program, &reattacher->programs) {
        if (program->pid)
            check_running(reattacher, program);
        else
            try_to_reattach(reattacher, program);
    }
}
