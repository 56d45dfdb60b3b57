#include "inspect/group.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "process/task.h"

#define LONGEST_SEARCH_GAP_NS NS_PER_SECOND

enum {
    SEARCH_GAP_FACTOR = 50, /* searching takes at most this part of the time */
    NAMED_UNREADABLE_CHILDREN = 3,
    /* A newborn worker is unreadable between changing its user and making itself dumpable. */
    NEWBORN_TRIES = 3,
};

void group_init(struct group *group, const struct inspect_options *options, bool follows_children,
                struct warnings *warnings)
{
    *group = (struct group){.follows_children = follows_children};
    inspector_init(&group->inspector, options, warnings);
}

void group_deinit(struct group *group)
{
    vector_each (process, &group->processes)
        process_close(*process);
    vector_deinit(&group->processes);
    vector_deinit(&group->refusals);
    inspector_deinit(&group->inspector);
}

static struct error *add_process(struct group *group, pid_t pid, bool is_named)
{
    struct process *process;
    struct error *error = process_open(&group->inspector, pid,
                                       is_named && will_stop(&group->inspector.options), &process);
    if (error)
        return error;
    vector_each (known, &group->processes) {
        if ((*known)->pid == process->pid) {
            process_close(process);
            return NULL;
        }
    }
    vector_push(&group->processes, process);
    group->searches_owed = 1;
    return NULL;
}

struct error *group_add(struct group *group, pid_t pid)
{
    return add_process(group, pid, true);
}

static unsigned count_refusals(const struct group *group, pid_t pid)
{
    vector_each (refusal, &group->refusals)
        if (refusal->pid == pid)
            return refusal->count;
    return group->last_search_ns ? 0 : NEWBORN_TRIES - 1;
}

/* Returns how often the child has been refused by now; 0 if it was added, or is gone. */
static unsigned adopt(struct group *group, pid_t child)
{
    unsigned refusals = count_refusals(group, child);
    if (refusals == NEWBORN_TRIES)
        return refusals;
    struct error *error = add_process(group, child, false);
    group->adopted_children += !error;
    refusals = error && error->code != ESRCH ? refusals + 1 : 0;
    if (refusals == NEWBORN_TRIES && group->unreadable_children++ < NAMED_UNREADABLE_CHILDREN)
        warnings_add(group->inspector.warnings, "%s", error->message);
    else if (refusals && refusals < NEWBORN_TRIES)
        group->searches_owed = 1;
    error_free(error);
    return refusals;
}

static void search_for_children(struct group *group)
{
    struct id_map seen = {0};
    pid_list found = {0};
    id_map_set(&seen, (uint64_t)getpid(), 0);
    vector_each (process, &group->processes) {
        id_map_set(&seen, (uint64_t)(*process)->pid, 0);
        task_list_children((*process)->pid, &found);
    }

    __typeof__(group->refusals) refusals = {0};
    for (size_t i = 0; i < found.count; i++) {
        pid_t child = found.items[i];
        if (id_map_intern(&seen, (uint64_t)child, (uint32_t)i + 1) != i + 1)
            continue;
        struct refusal refusal = {child, adopt(group, child)};
        if (refusal.count)
            vector_push(&refusals, refusal);
        task_list_children(child, &found);
    }
    vector_deinit(&group->refusals);
    group->refusals = refusals;
    vector_deinit(&found);
    id_map_deinit(&seen);
}

static void search_if_needed(struct group *group)
{
    int64_t start_ns = monotonic_ns();
    if (start_ns < group->next_search_ns)
        return;
    pid_t newest_id = task_newest_id();
    /* Twice, since an id is given out a moment before its process shows. */
    if (newest_id != group->newest_id)
        group->searches_owed = 2;
    if (!group->searches_owed && start_ns - group->last_search_ns < LONGEST_SEARCH_GAP_NS)
        return;
    group->newest_id = newest_id;
    group->searches_owed -= group->searches_owed > 0;

    size_t count = group->processes.count;
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    search_for_children(group);
    group->last_search_ns = start_ns;
    if (group->processes.count == count)
        group->next_search_ns =
            start_ns + SEARCH_GAP_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

static void update_from(struct group *group, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < group->processes.count; i++) {
        struct process *process = group->processes.items[i];
        if (process_update_threads(process))
            group->processes.items[kept++] = process;
        else
            process_close(process);
    }
    group->processes.count = kept;
}

void group_update(struct group *group)
{
    group->inspector.sources.refused_stops = 0;
    update_from(group, 0);
    if (!group->follows_children)
        return;
    size_t known = group->processes.count;
    search_if_needed(group);
    update_from(group, known);
}

bool group_has_php(const struct group *group)
{
    vector_each (process, &group->processes)
        if ((*process)->php || (*process)->php_is_starting)
            return true;
    return false;
}
