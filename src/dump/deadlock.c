#include "dump/deadlock.h"

struct thread_dump *dump_sole_blocker(const struct dump *dump, const struct thread_dump *thread)
{
    if (!thread_waits_for(thread) || thread->wait.times_out)
        return NULL;
    const struct process_dump *process;
    struct thread_dump *blocker = dump_find_thread(dump, thread_waits_for(thread), &process);
    return blocker && (waits_for_a_thread(thread) || process->thread_count == 1) ? blocker : NULL;
}

static void mark_cycle(const struct dump *dump, struct thread_dump *thread)
{
    struct thread_dump *leader = thread;
    for (; !thread->deadlocked; thread = dump_sole_blocker(dump, thread)) {
        thread->deadlocked = true;
        leader = thread->tid < leader->tid ? thread : leader;
    }
    leader->leads_deadlock = true;
}

/* Each walk along the waits leaves its number on the threads that it passes, and ends at the first
 * that has one. If that is its own, it has gone round a cycle. So each thread is passed once. */
void dump_mark_deadlocks(struct dump *dump)
{
    dump_index_threads(dump);
    struct id_map walks = {0};
    uint32_t walk = 0;
    vector_each (process, &dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++, walk++) {
            struct thread_dump *thread = &process->threads[i];
            for (; thread && id_map_get(&walks, (uintptr_t)thread) == NO_ID;
                 thread = dump_sole_blocker(dump, thread))
                id_map_set(&walks, (uintptr_t)thread, walk);
            if (thread && id_map_get(&walks, (uintptr_t)thread) == walk)
                mark_cycle(dump, thread);
        }
    }
    id_map_deinit(&walks);
}

void dump_unmark_deadlock(const struct dump *dump, struct thread_dump *thread)
{
    for (; thread->deadlocked; thread = dump_sole_blocker(dump, thread))
        thread->deadlocked = thread->leads_deadlock = false;
}
