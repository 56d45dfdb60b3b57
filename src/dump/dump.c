#include "dump/dump.h"

/* How many of the innermost frames help to tell what kind of wait it is. */
enum { WAIT_EVIDENCE_FRAMES = 8 };

static void copy_into_dump(struct dump *dump, struct str *text)
{
    *text = text->size ? arena_str(&dump->arena, *text) : STR("");
}

void dump_keep_stack(struct dump *dump, const struct thread_stack *stack,
                     struct thread_dump *thread)
{
    size_t count = stack->frames.count;
    struct frame *frames = arena_copy(&dump->arena, stack->frames.items, count * sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        copy_into_dump(dump, &frames[i].function);
        copy_into_dump(dump, &frames[i].file);
        copy_into_dump(dump, &frames[i].module);
    }
    thread->frames = frames;
    thread->frame_count = count;
    thread->cut_reason = str_of(stack->cut_reason);
    thread->thread_pointer = stack->thread_pointer;

    thread->runs_php = stack->php.state != PHP_NONE;
    thread->php_idle = stack->php.state == PHP_IDLE;
    if (stack->php.state != PHP_RUNNING)
        return;
    thread->request = stack->php.request;
    copy_into_dump(dump, &thread->request.method);
    copy_into_dump(dump, &thread->request.script);
    copy_into_dump(dump, &thread->request.uri);
    copy_into_dump(dump, &thread->request.path);
}

struct wait dump_read_wait(struct dump *dump, struct wait_reader *reader,
                           const struct thread_dump *thread, struct waiting_thread waiter)
{
    struct str functions[WAIT_EVIDENCE_FRAMES];
    waiter.functions = functions;
    waiter.function_count = 0;
    for (size_t i = 0; i < thread->frame_count && waiter.function_count < ARRAY_SIZE(functions);
         i++)
        if (thread->frames[i].kind == FRAME_NATIVE)
            functions[waiter.function_count++] = thread->frames[i].function;
    struct wait wait = {0};
    wait_read(reader, &waiter, &dump->arena, &wait);
    return wait;
}
