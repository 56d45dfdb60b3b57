#include "process/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "process/task.h"

enum { LONGEST_LINE = 256 };

void probe_init(struct probe *probe, pid_t pid, pid_t tid)
{
    *probe = (struct probe){.pid = pid, .tid = tid, .activity_fd = -1, .call_fd = -1};
}

static void close_file(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void probe_rest(struct probe *probe)
{
    close_file(&probe->activity_fd);
    close_file(&probe->call_fd);
}

/* Descriptors are handed out lowest first, so a high one means that they are running out. */
bool descriptor_is_affordable(int fd)
{
    static struct rlimit limit;
    if (!limit.rlim_cur)
        getrlimit(RLIMIT_NOFILE, &limit);
    return (rlim_t)fd < limit.rlim_cur / 2;
}

/* Empty on failure, with errno set. */
static struct str read_line(const struct probe *probe, const char *name, int *fd,
                            char line[LONGEST_LINE])
{
    if (*fd < 0) {
        snprintf(line, LONGEST_LINE, "/proc/%d/task/%d/%s", probe->pid, probe->tid, name);
        *fd = open(line, O_RDONLY | O_CLOEXEC);
        if (*fd < 0)
            return STR("");
    }
    ssize_t size = pread(*fd, line, LONGEST_LINE, 0);
    if (!descriptor_is_affordable(*fd))
        close_file(fd);
    return (struct str){line, size > 0 ? (size_t)size : 0};
}

/* For kernels that keep no schedstat. */
static bool read_context_switches(const struct probe *probe, struct activity *activity)
{
    struct task_status status;
    bool found = task_read_status(probe->tid, &status) && status.pid == probe->pid;
    *activity =
        (struct activity){.switches = status.voluntary_switches + status.involuntary_switches};
    return found;
}

bool probe_activity(struct probe *probe, struct activity *activity)
{
    char line[LONGEST_LINE];
    errno = 0;
    struct str rest = read_line(probe, "schedstat", &probe->activity_fd, line);
    if (errno == ESRCH)
        return false;
    struct str run_ns = str_next_word(&rest);
    str_next_word(&rest);
    activity->is_from_event = false;
    activity->counts_arrivals = str_to_u64(run_ns, 10, &activity->run_ns) &&
                                str_to_u64(str_next_word(&rest), 10, &activity->switches) &&
                                activity->switches > 0;
    return activity->counts_arrivals || read_context_switches(probe, activity);
}

/* "number argument×6 sp pc", or "-1 sp pc". */
static bool parse_call(struct str line, struct blocked_call *call)
{
    *call = (struct blocked_call){.number = NOT_IN_A_SYSCALL};
    uint64_t number;
    if (str_to_u64(str_next_word(&line), 10, &number)) {
        call->number = (long)number;
        for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
            str_to_u64(str_next_word(&line), 16, &call->arguments[i]);
    }
    return str_to_u64(str_next_word(&line), 16, &call->sp) &&
           str_to_u64(str_next_word(&line), 16, &call->pc);
}

enum thread_motion probe_call(struct probe *probe, struct blocked_call *call)
{
    char line[LONGEST_LINE];
    struct str text = read_line(probe, "syscall", &probe->call_fd, line);
    if (text.size == 0) {
        struct task_stat stat;
        if (!task_read_stat(probe->pid, probe->tid, &stat))
            return THREAD_GONE;
        if (stat.exiting)
            return THREAD_NO_USER_STACK;
        return stat.state == 'R' ? THREAD_RUNNING : THREAD_HIDDEN;
    }
    if (str_starts_with(text, STR("running")))
        return THREAD_RUNNING;
    if (!parse_call(text, call))
        return THREAD_HIDDEN;
    return call->pc ? THREAD_BLOCKED : THREAD_NO_USER_STACK;
}

bool probe_unmoved(struct probe *probe, const struct activity *activity,
                   const struct blocked_call *call)
{
    struct blocked_call call_now;
    struct activity activity_now;
    return probe_call(probe, &call_now) == THREAD_BLOCKED &&
           memcmp(call, &call_now, sizeof *call) == 0 && probe_activity(probe, &activity_now) &&
           activity_equal(activity, &activity_now);
}
