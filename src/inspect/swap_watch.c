#include "inspect/swap_watch.h"

#include "base/clock.h"
#include "process/task.h"

static bool was_replaced_lately(const struct swap_watch *watch)
{
    return monotonic_ns() - watch->replaced_ns < NS_PER_SECOND;
}

void swap_watch_note(struct swap_watch *watch, const struct mapping *replaced)
{
    watch->is_repeated =
        replaced->start < watch->end && watch->start < replaced->end && was_replaced_lately(watch);
    watch->start = replaced->start;
    watch->end = replaced->end;
    watch->replaced_ns = monotonic_ns();
}

static uint64_t count_faults(const struct probe *probe)
{
    struct task_stat stat;
    return task_read_stat(probe->pid, probe->tid, &stat) ? stat.page_faults : 0;
}

void swap_watch_arm(struct swap_watch *watch, const struct probe *probe)
{
    watch->is_armed = watch->is_repeated && was_replaced_lately(watch);
    if (watch->is_armed)
        watch->faults = count_faults(probe);
}

size_t swap_watch_count_certain(const struct swap_watch *watch, const struct probe *probe,
                                const struct native_stack *stack, size_t count)
{
    for (size_t i = 0; watch->is_armed && i < count; i++) {
        uint64_t address = frame_lookup_address(&stack->frames.items[i]);
        if (address >= watch->start && address < watch->end)
            return count_faults(probe) == watch->faults ? count : i;
    }
    return count;
}
