#include "dump/deadlock.h"

/* The one thread that could end this one's wait; NULL if others could, or it isn't known. */
static struct thread_dump *sole_blocker(const struct dump *dump, const struct thread_dump *thread)
{
    if (!thread_waits_for(thread) || thread->wait.times_out)
        return NULL;
    const struct process_dump *process;
    struct thread_dump *blocker = dump_find_thread(dump, thread_waits_for(thread), &process);
    return blocker && (waits_for_a_thread(thread) || process->thread_count == 1) ? blocker : NULL;
}

/* Floyd's cycle detection: the fast pointer meets the slow one only if the chain of waits has a
 * cycle, and they meet on that cycle. */
static void mark_cycle_after(const struct dump *dump, struct thread_dump *start)
{
    struct thread_dump *slow = start, *fast = start;
    do {
        slow = sole_blocker(dump, slow);
        for (int i = 0; i < 2 && fast; i++)
            fast = fast->deadlocked ? NULL : sole_blocker(dump, fast);
    } while (fast && fast != slow);
    for (; fast && !fast->deadlocked; fast = sole_blocker(dump, fast))
        fast->deadlocked = true;
}

void dump_mark_deadlocks(struct dump *dump)
{
    vector_each (process, &dump->processes)
        for (size_t i = 0; i < process->thread_count; i++)
            mark_cycle_after(dump, &process->threads[i]);
}

bool dump_leads_deadlock(const struct dump *dump, const struct thread_dump *thread)
{
    if (!thread->deadlocked)
        return false;
    const struct thread_dump *next = sole_blocker(dump, thread);
    while (next->tid > thread->tid)
        next = sole_blocker(dump, next);
    return next == thread;
}
