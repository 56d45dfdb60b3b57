/* The sentences that follow a wait from thread to thread, and across processes, to its end. */
#include "base/text.h"
#include "dump/write.h"

enum { LISTED_CHAINS = 10, LISTED_LINKS = 6 };

/* The threads that nobody waits for, and that all wait for the same one. */
struct chain {
    const struct thread_dump *first;
    size_t count;
};

typedef VECTOR(struct chain) chain_list;

/* The thread or process that this one waits for; 0 unless there is exactly one. */
static pid_t next_id(const struct process_dump *process, const struct thread_dump *thread)
{
    const struct wait *wait = &thread->wait;
    if (thread->php_idle)
        return 0;
    if (wait->peer_count == 1 && wait->peers[0] != process->pid)
        return wait->peers[0];
    return thread_waits_for(thread);
}

/* The same as a thread of the dump. Of a process with several, we can't tell which one matters. */
static const struct thread_dump *next_thread(const struct dump *dump,
                                             const struct process_dump **process,
                                             const struct thread_dump *thread)
{
    const struct thread_dump *next = dump_find_thread(dump, next_id(*process, thread), process);
    return next && (waits_for_a_thread(thread) || (*process)->thread_count == 1) ? next : NULL;
}

/* A single wait for a lock has a sentence already, and one for a child is no news. */
static bool is_worth_telling(const struct dump *dump, const struct process_dump *process,
                             const struct thread_dump *thread)
{
    if (thread->deadlocked || !next_id(process, thread))
        return false;
    const struct thread_dump *next = next_thread(dump, &process, thread);
    return thread->wait.peer_count || (next && next_id(process, next));
}

static int compare_chains(const void *left, const void *right)
{
    const struct chain *a = left, *b = right;
    int order = COMPARE(b->count, a->count);
    return order ? order : COMPARE(a->first->tid, b->first->tid);
}

/* Two ends of a socket may each wait for the other. Both of them then start a chain. */
static void find_awaited(const struct dump *dump, struct id_map *awaited)
{
    vector_each (process, &dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++) {
            const struct thread_dump *thread = &process->threads[i];
            const struct process_dump *other = process;
            const struct thread_dump *next = next_thread(dump, &other, thread);
            if (next && next_id(other, next) != thread->tid)
                id_map_set(awaited, (uint64_t)next->tid, true);
        }
    }
}

static chain_list find_chains(const struct dump *dump)
{
    chain_list chains = {0};
    struct id_map awaited = {0}, by_next = {0};
    find_awaited(dump, &awaited);
    vector_each (process, &dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++) {
            const struct thread_dump *thread = &process->threads[i];
            if (id_map_get(&awaited, (uint64_t)thread->tid) != NO_ID ||
                !is_worth_telling(dump, process, thread))
                continue;
            uint64_t key = id_pair((uint32_t)next_id(process, thread), waits_for_a_thread(thread));
            uint32_t id = id_map_intern(&by_next, key, (uint32_t)chains.count);
            if (id >= chains.count)
                vector_push(&chains, (struct chain){.first = thread});
            chains.items[id].count++;
        }
    }
    id_map_deinit(&awaited);
    id_map_deinit(&by_next);
    vector_sort(&chains, compare_chains);
    return chains;
}

static void append_awaited(struct buffer *text, const struct dump *dump,
                           const struct thread_dump *waiter)
{
    if (waiter->wait.peer_count) {
        describe_peers(text, &waiter->wait);
        return;
    }
    pid_t id = thread_waits_for(waiter);
    buffer_printf(text, "%s %d",
                  thread_noun(dump_find_thread(dump, id, NULL), waits_for_a_thread(waiter)), id);
}

static void append_chain(struct buffer *text, const struct dump *dump, const struct chain *chain)
{
    const struct process_dump *process;
    const struct thread_dump *thread = dump_find_thread(dump, chain->first->tid, &process);
    const char *noun = thread_noun(thread, process->thread_count > 1 || chain->count > 1);
    if (chain->count == 1)
        buffer_printf(text, "%s %d waits for ", noun, thread->tid);
    else
        buffer_printf(text, "%zu %ss wait for ", chain->count, noun);

    struct id_map passed = {0};
    const struct thread_dump *last = thread;
    size_t links = 0;
    for (; thread && !thread->deadlocked && next_id(process, thread) &&
           id_map_get(&passed, (uint64_t)next_id(process, thread)) == NO_ID;
         thread = next_thread(dump, &process, thread)) {
        id_map_set(&passed, (uint64_t)thread->tid, true);
        last = thread;
        if (++links > LISTED_LINKS)
            continue;
        buffer_append(text, links > 1 ? STR(", which waits for ") : STR(""));
        append_awaited(text, dump, thread);
    }
    if (links > LISTED_LINKS) {
        buffer_printf(text, ", and so on for %zu more, up to ", links - LISTED_LINKS);
        append_awaited(text, dump, last);
    }
    buffer_append(text,
                  thread && thread->deadlocked ? STR(", which is deadlocked.\n") : STR(".\n"));
    id_map_deinit(&passed);
}

void describe_chains(struct buffer *text, const struct dump *dump)
{
    chain_list chains = find_chains(dump);
    for (size_t i = 0; i < chains.count && i < LISTED_CHAINS; i++)
        append_chain(text, dump, &chains.items[i]);
    if (chains.count > LISTED_CHAINS)
        buffer_printf(text, "And %zu more like that.\n", chains.count - LISTED_CHAINS);
    vector_deinit(&chains);
}
