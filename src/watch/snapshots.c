#include "watch/snapshots.h"

#include "dump/write.h"
#include "watch/cause.h"

enum { MOST_SNAPSHOTS = 24, MOST_THREADS_LISTED_APART = 64 };

static void drop(snapshot_list *snapshots, size_t index)
{
    struct snapshot *dropped = &snapshots->items[index];
    dump_deinit(&dropped->dump);
    memmove(dropped, dropped + 1, (--snapshots->count - index) * sizeof *dropped);
}

/* Drops the one that is nearest to its predecessor, for its age. Only a long stall still needs old
 * ones, and it has several. */
static void thin_out(snapshot_list *snapshots, int64_t now_ns)
{
    size_t least_needed = 1;
    double least = 1;
    for (size_t i = 1; i < snapshots->count; i++) {
        int64_t earlier_ns = snapshots->items[i - 1].time_ns;
        double need =
            (double)(snapshots->items[i].time_ns - earlier_ns) / (double)(now_ns - earlier_ns);
        if (need < least) {
            least = need;
            least_needed = i;
        }
    }
    drop(snapshots, least_needed);
}

void snapshots_take(snapshot_list *snapshots, struct recorder *recorder)
{
    struct snapshot snapshot = {.time_ns = recorder_log_time(recorder)};
    if (snapshots->count == MOST_SNAPSHOTS)
        thin_out(snapshots, snapshot.time_ns);
    recorder_dump_by_symbol(recorder, &snapshot.dump);
    vector_push(snapshots, snapshot);
}

void snapshots_forget(snapshot_list *snapshots, int64_t until_ns)
{
    while (snapshots->count && snapshots->items[0].time_ns < until_ns)
        drop(snapshots, 0);
}

void snapshots_deinit(snapshot_list *snapshots)
{
    snapshots_forget(snapshots, INT64_MAX);
    vector_deinit(snapshots);
}

const struct dump *snapshots_find(const snapshot_list *snapshots, const struct profile *profile,
                                  const struct stall *stall, bool *shows_cause)
{
    const struct dump *first = NULL;
    pid_t tid = profile->log.threads.items[stall->thread].tid;
    *shows_cause = false;
    vector_each (snapshot, snapshots) {
        int64_t age_ns = snapshot->time_ns - stall->start_ns;
        if (age_ns < 0 || age_ns >= stall->length_ns)
            continue;
        const struct thread_dump *thread = dump_find_thread(&snapshot->dump, tid, NULL);
        *shows_cause = thread && cause_is_shown_by(profile, stall->node, thread);
        if (*shows_cause)
            return &snapshot->dump;
        if (thread && !first)
            first = &snapshot->dump;
    }
    return first;
}

void snapshot_append_text(struct buffer *text, const struct dump *dump)
{
    char *bytes = NULL;
    size_t size = 0, threads = 0;
    FILE *memory = open_memstream(&bytes, &size);
    if (!memory)
        return;
    vector_each (process, &dump->processes)
        threads += process->thread_count;
    bool merge = threads > MOST_THREADS_LISTED_APART;
    unique_stack_list stacks = {0};
    unique_stacks_make(dump, merge, &stacks);
    dump_write_text(memory, dump, &stacks, merge, false);
    unique_stacks_deinit(&stacks);
    if (fclose(memory) == 0)
        buffer_append(text, (struct str){bytes, size});
    free(bytes);
}
