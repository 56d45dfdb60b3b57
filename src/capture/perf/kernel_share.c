#include "capture/perf/kernel_share.h"

#include "process/task.h"

enum { SAMPLES_PER_READING = 8, FEWEST_TICKS = 4, MOST_CREDIT = 4 };

static void update(struct kernel_share *share, const struct probe *probe)
{
    struct task_stat stat;
    if (!task_read_stat(probe->pid, probe->tid, &stat) ||
        stat.cpu_ticks < share->cpu_ticks + FEWEST_TICKS)
        return;
    share->share = (double)(stat.system_ticks - share->system_ticks) /
                   (double)(stat.cpu_ticks - share->cpu_ticks);
    share->cpu_ticks = stat.cpu_ticks;
    share->system_ticks = stat.system_ticks;
}

bool kernel_share_is_due(struct kernel_share *share, const struct probe *probe)
{
    if (share->samples++ % SAMPLES_PER_READING == 0)
        update(share, probe);
    share->owed += share->share;
    if (share->owed <= 0.5)
        return false;
    share->owed--;
    return true;
}

void kernel_share_pay(struct kernel_share *share)
{
    if (share->owed > -MOST_CREDIT)
        share->owed--;
}
