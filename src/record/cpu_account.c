/* A process's time includes that of the children that it has waited for, so time stays in the sum
 * when a child ends, even one that no round ever saw. */
#include "record/cpu_account.h"

#include <unistd.h>

#include "base/clock.h"
#include "process/task.h"

#define UPDATE_GAP_NS (100 * NS_PER_MS)

enum { UPDATE_GAP_FACTOR = 200 }; /* updates take at most this part of the time */

struct counted_process {
    pid_t pid, parent;
    uint64_t started;
    int64_t ticks;
};

void cpu_account_deinit(struct cpu_account *account)
{
    vector_deinit(&account->processes);
}

static int64_t tick_ns(void)
{
    return NS_PER_SECOND / sysconf(_SC_CLK_TCK);
}

/* It works on a zombie too. */
static bool read_process(struct counted_process *process, bool with_children)
{
    struct task_stat stat;
    if (!task_read_process_stat(process->pid, &stat) ||
        (process->started && stat.started != process->started))
        return false;
    process->parent = stat.parent;
    process->started = stat.started;
    process->ticks = (int64_t)(stat.cpu_ticks + (with_children ? stat.children_cpu_ticks : 0));
    return true;
}

static int64_t update_known(struct cpu_account *account, bool with_children, struct id_map *known)
{
    vector_each (process, &account->processes)
        id_map_set(known, (uint64_t)process->pid, 0);
    int64_t ticks = 0;
    size_t kept = 0;
    vector_each (process, &account->processes) {
        if (read_process(process, with_children)) {
            ticks += process->ticks;
            account->processes.items[kept++] = *process;
        } else if (!with_children || id_map_get(known, (uint64_t)process->parent) == NO_ID) {
            account->departed_ticks += process->ticks;
        }
    }
    account->processes.count = kept;
    return ticks;
}

static int64_t add_new(struct cpu_account *account, const struct group *group,
                       const struct id_map *known)
{
    int64_t ticks = 0;
    vector_each (each, &group->processes) {
        struct counted_process process = {.pid = (*each)->pid};
        if (id_map_get(known, (uint64_t)process.pid) != NO_ID ||
            !read_process(&process, group->follows_children))
            continue;
        vector_push(&account->processes, process);
        ticks += process.ticks;
        /* What it used before the sampling began doesn't count. */
        if ((int64_t)process.started <= account->started_ticks)
            account->highest_ticks += process.ticks;
    }
    return ticks;
}

void cpu_account_update(struct cpu_account *account, const struct group *group, bool is_final)
{
    int64_t start_ns = monotonic_ns();
    if (!is_final && start_ns < account->next_update_ns)
        return;
    if (!account->started_ticks)
        account->started_ticks = clock_ns(CLOCK_BOOTTIME) / tick_ns();

    struct id_map known = {0};
    int64_t ticks = update_known(account, group->follows_children, &known);
    ticks += add_new(account, group, &known) + account->departed_ticks;
    id_map_deinit(&known);
    /* The sum dips for a moment if a child ends between its parent's reading and its own. */
    if (ticks > account->highest_ticks) {
        account->used_ns += (ticks - account->highest_ticks) * tick_ns();
        account->highest_ticks = ticks;
    }
    int64_t affordable_ns = UPDATE_GAP_FACTOR * (monotonic_ns() - start_ns);
    account->next_update_ns =
        start_ns + (affordable_ns > UPDATE_GAP_NS ? affordable_ns : UPDATE_GAP_NS);
}
