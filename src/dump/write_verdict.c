/* The sentences that end a dump, and say who is holding up whom. */
#include "base/hash.h"
#include "base/text.h"
#include "dump/deadlock.h"
#include "dump/write.h"

enum { LISTED_QUEUES = 20, LISTED_QUERIES = 5, LONGEST_QUERY = 300 };

/* The threads that wait for one lock, or for the same query. */
struct queue {
    const struct thread_dump *first;
    size_t count;
};

bool is_c_library(struct str module)
{
    struct str name = str_basename(module);
    return str_starts_with(name, STR("libc.so")) || str_starts_with(name, STR("libc-")) ||
           str_starts_with(name, STR("libpthread"));
}

/* The function that best says what a thread is doing: the innermost PHP function, or else the
 * innermost one that is neither inlined nor in the C library. */
static struct str most_relevant_function(const struct thread_dump *thread)
{
    struct str function = {0};
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct frame *frame = &thread->frames[i];
        if (frame->kind == FRAME_PHP)
            return frame->function;
        if (function.size == 0 && !frame->inlined && !is_c_library(frame->module))
            function = frame->function;
    }
    return function;
}

static void append_activity(struct buffer *text, const struct thread_dump *thread)
{
    struct str function = most_relevant_function(thread);
    if (function.size) {
        buffer_append(text, STR(", in "));
        text_append_printable(text, function);
    }
    if (thread->request.uri.size) {
        buffer_append(text, STR(", serving "));
        text_append_printable(text, thread->request.uri);
    }
}

static void append_queue(struct buffer *text, const struct dump *dump, const struct queue *queue)
{
    const struct thread_dump *first = queue->first;
    buffer_printf(text, "%zu %s%s wait%s in ", queue->count, thread_noun(first, true),
                  plural(queue->count), queue->count == 1 ? "s" : "");
    describe_wait(text, &first->wait);

    const struct process_dump *process;
    const struct thread_dump *holder = dump_find_thread(dump, first->wait.holder, &process);
    bool by_thread = waits_for_a_thread(first);
    buffer_printf(text, ", which %s %d holds", thread_noun(holder, by_thread), first->wait.holder);
    /* A file lock belongs to a whole process. If that has several threads, we can't tell which of
     * them works under the lock. */
    if (holder && (by_thread || holder->runs_php || process->thread_count == 1))
        append_activity(text, holder);
    buffer_append(text, STR(".\n"));
}

static int compare_queues(const void *left, const void *right)
{
    const struct queue *a = left, *b = right;
    int order = COMPARE(b->count, a->count);
    return order ? order : COMPARE(a->first->tid, b->first->tid);
}

static void append_queues(struct buffer *text, const struct dump *dump)
{
    VECTOR(struct queue) queues = {0};
    struct string_table locks = {0};
    struct buffer key = {0};
    vector_each (process, &dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++) {
            const struct thread_dump *thread = &process->threads[i];
            if (!thread->wait.holder || thread->deadlocked)
                continue;
            key.size = 0;
            buffer_printf(&key, "%d %ju ", thread->wait.holder, (uintmax_t)thread->wait.address);
            describe_wait(&key, &thread->wait);
            uint32_t id = string_table_intern(&locks, buffer_str(&key));
            if (id >= queues.count)
                vector_push(&queues, (struct queue){.first = thread});
            queues.items[id].count++;
        }
    }
    vector_sort(&queues, compare_queues);
    for (size_t i = 0; i < queues.count && i < LISTED_QUEUES; i++)
        append_queue(text, dump, &queues.items[i]);
    if (queues.count > LISTED_QUEUES)
        buffer_printf(text, "And %zu more like that.\n", queues.count - LISTED_QUEUES);
    buffer_deinit(&key);
    string_table_deinit(&locks);
    vector_deinit(&queues);
}

static void append_common_queries(struct buffer *text, const struct dump *dump)
{
    VECTOR(struct queue) queues = {0};
    struct string_table queries = {0};
    vector_each (process, &dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++) {
            const struct thread_dump *thread = &process->threads[i];
            if (!thread->query.text.size || thread->query.in_callback)
                continue;
            uint32_t id = string_table_intern(&queries, thread->query.text);
            if (id >= queues.count)
                vector_push(&queues, (struct queue){.first = thread});
            queues.items[id].count++;
        }
    }
    vector_sort(&queues, compare_queues);
    for (size_t i = 0; i < queues.count && i < LISTED_QUERIES && queues.items[i].count > 1; i++) {
        const struct thread_dump *first = queues.items[i].first;
        buffer_printf(text, "%zu %ss wait for this %s: ", queues.items[i].count,
                      thread_noun(first, true), first->query.is_url ? "URL" : "query");
        describe_query(text, &first->query, LONGEST_QUERY);
        buffer_append_byte(text, '\n');
    }
    string_table_deinit(&queries);
    vector_deinit(&queues);
}

static void append_deadlock(struct buffer *text, const struct dump *dump,
                            const struct thread_dump *first)
{
    const struct thread_dump *thread = first;
    do {
        const struct thread_dump *next = dump_sole_blocker(dump, thread);
        buffer_printf(text, "%s %s %d waits in ", thread == first ? "Deadlock:" : ";",
                      thread_noun(thread, true), thread->tid);
        describe_wait(text, &thread->wait);
        describe_other_end(text, &thread->wait);
        if (thread->wait.holder && next == thread)
            buffer_append(text, STR(", which it holds itself"));
        else if (thread->wait.holder)
            buffer_printf(text, ", which %s %d holds", thread_noun(next, true), next->tid);
        thread = next;
    } while (thread != first);
    buffer_append(text, STR(".\n"));
}

void dump_write_verdict(FILE *stream, const struct dump *dump)
{
    struct buffer text = {0};
    append_queues(&text, dump);
    append_common_queries(&text, dump);
    describe_chains(&text, dump);
    vector_each (process, &dump->processes)
        for (size_t i = 0; i < process->thread_count; i++)
            if (process->threads[i].leads_deadlock)
                append_deadlock(&text, dump, &process->threads[i]);
    if (text.size)
        fprintf(stream, "\n%s", buffer_c_string(&text));
    buffer_deinit(&text);
}
