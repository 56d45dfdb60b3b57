#include "dump/model.h"

void dump_deinit(struct dump *dump)
{
    vector_deinit(&dump->processes);
    arena_deinit(&dump->arena);
    id_map_deinit(&dump->process_places);
    id_map_deinit(&dump->thread_places);
}

void dump_index_threads(struct dump *dump)
{
    for (uint32_t place = 0; place < dump->processes.count; place++) {
        const struct process_dump *process = &dump->processes.items[place];
        for (uint32_t i = 0; i < process->thread_count; i++) {
            id_map_set(&dump->process_places, (uint64_t)process->threads[i].tid, place);
            id_map_set(&dump->thread_places, (uint64_t)process->threads[i].tid, i);
        }
    }
}

struct thread_dump *dump_find_thread(const struct dump *dump, pid_t tid,
                                     const struct process_dump **process)
{
    uint32_t place = id_map_get(&dump->process_places, (uint64_t)tid),
             index = id_map_get(&dump->thread_places, (uint64_t)tid);
    if (place == NO_ID && dump->process_places.count)
        return NULL;
    const struct process_dump *owner =
        place < dump->processes.count ? &dump->processes.items[place] : NULL;
    if (owner && index < owner->thread_count && owner->threads[index].tid == tid) {
        if (process)
            *process = owner;
        return &owner->threads[index];
    }
    /* There is no index, or threads have been moved since it was made. */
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
