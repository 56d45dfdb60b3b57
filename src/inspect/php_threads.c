/* Which threads run PHP. In a thread-safe PHP that takes each one's thread pointer. */
#include "base/clock.h"
#include "inspect/process.h"
#include "process/musl_threads.h"
#include "process/task.h"
#include "process/thread_pointer.h"

enum { HOLD_OFF_FACTOR = 50 }; /* searches take at most this part of the time */

static void search_musl(struct process *process)
{
    musl_thread_list found = {0};
    struct id_map indexes = {0};
    musl_list_threads(process->pid, &process->memory.memory, &found);
    for (uint32_t i = 0; i < found.count; i++)
        id_map_set(&indexes, (uint64_t)found.items[i].inner_tid, i);
    vector_each (thread, &process->threads) {
        struct task_status status;
        if (!found.count || thread->thread_pointer || !task_read_status(thread->probe.tid, &status))
            continue;
        uint32_t index = id_map_get(&indexes, (uint64_t)status.inner_tid);
        if (index != NO_ID)
            thread->thread_pointer = found.items[index].descriptor;
    }
    id_map_deinit(&indexes);
    vector_deinit(&found);
}

/* Any other thread may lack its pointer merely because it is starting or ending. */
static void warn_if_main_is_lost(struct process *process, const struct thread *thread)
{
    struct task_stat stat;
    if (!thread->thread_pointer && thread->probe.tid == process->pid &&
        task_read_stat(process->pid, process->pid, &stat) && !stat.exiting)
        inspector_warn_once(process->inspector,
                            error_new("cannot find the threads of a thread-safe PHP; on musl that "
                                      "takes a blocked thread besides the main one. Save a core "
                                      "file with gcore, and read that with --core"));
}

static void find_thread_pointer(struct process *process, struct thread *thread)
{
    thread->thread_pointer =
        thread_pointer_find(arch_of_host(), thread->probe.tid, &process->memory.memory);
    int64_t start_ns = monotonic_ns();
    if (thread->thread_pointer || start_ns < process->thread_search_due_ns)
        return;
    search_musl(process);
    process->thread_search_due_ns = start_ns + HOLD_OFF_FACTOR * (monotonic_ns() - start_ns);
    warn_if_main_is_lost(process, thread);
}

bool thread_runs_php(struct process *process, struct thread *thread)
{
    if (php_is_thread_safe(process->php) && !thread->thread_pointer)
        find_thread_pointer(process, thread);
    return php_runs_on(process->php, thread->probe.tid, thread->thread_pointer);
}
