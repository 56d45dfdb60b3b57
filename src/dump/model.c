#include "dump/model.h"

void dump_deinit(struct dump *dump)
{
    vector_deinit(&dump->processes);
    arena_deinit(&dump->arena);
}

struct thread_dump *dump_find_thread(const struct dump *dump, pid_t tid,
                                     const struct process_dump **process)
{
    vector_each (candidate, &dump->processes) {
        for (size_t i = 0; i < candidate->thread_count; i++) {
            if (candidate->threads[i].tid != tid)
                continue;
            if (process)
                *process = candidate;
            return &candidate->threads[i];
        }
    }
    return NULL;
}
