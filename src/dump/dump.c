#include "dump/dump.h"

enum { WAIT_EVIDENCE_FRAMES = 8 };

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

static void own(struct dump *dump, struct str *text)
{
    *text = text->size ? arena_str(&dump->arena, *text) : STR("");
}

void dump_keep_stack(struct dump *dump, const struct thread_stack *stack,
                     struct thread_dump *thread)
{
    size_t count = stack->frames.count;
    struct frame *frames = arena_copy(&dump->arena, stack->frames.items, count * sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        own(dump, &frames[i].function);
        own(dump, &frames[i].file);
        own(dump, &frames[i].module);
    }
    thread->frames = frames;
    thread->frame_count = count;
    thread->cut_reason = str_of(stack->cut_reason);
    thread->thread_pointer = stack->thread_pointer;

    thread->runs_php = stack->php || stack->php_failed;
    thread->php_idle = stack->php && stack->php_stack.state == PHP_IDLE;
    if (!stack->php || thread->php_idle)
        return;
    thread->request = stack->php_stack.request;
    own(dump, &thread->request.method);
    own(dump, &thread->request.script);
    own(dump, &thread->request.uri);
    own(dump, &thread->request.path);
}

struct wait dump_read_wait(struct dump *dump, struct wait_reader *reader,
                           const struct thread_dump *thread, struct waiting_thread waiter)
{
    struct str functions[WAIT_EVIDENCE_FRAMES];
    waiter.functions = functions;
    waiter.function_count = 0;
    for (size_t i = 0; i < thread->frame_count && i < ARRAY_SIZE(functions); i++)
        if (thread->frames[i].kind == FRAME_NATIVE)
            functions[waiter.function_count++] = thread->frames[i].function;
    struct wait wait = {0};
    wait_read(reader, &waiter, &dump->arena, &wait);
    return wait;
}

/* The one thread that could end this one's wait; NULL if others could, or it isn't known. */
static struct thread_dump *sole_blocker(const struct dump *dump, const struct thread_dump *thread)
{
    if (!thread_waits_for(thread) || thread->wait.times_out)
        return NULL;
    const struct process_dump *process;
    struct thread_dump *blocker = dump_find_thread(dump, thread_waits_for(thread), &process);
    return blocker && (waits_for_a_thread(thread) || process->thread_count == 1) ? blocker : NULL;
}

/* Floyd's walk: the quick pointer laps the slow one only on a cycle, and meets it there. */
static void mark_cycle_after(const struct dump *dump, struct thread_dump *start)
{
    struct thread_dump *slow = start, *quick = start;
    do {
        slow = sole_blocker(dump, slow);
        for (int i = 0; i < 2 && quick; i++)
            quick = quick->deadlocked ? NULL : sole_blocker(dump, quick);
    } while (quick && quick != slow);
    for (; quick && !quick->deadlocked; quick = sole_blocker(dump, quick))
        quick->deadlocked = true;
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
