#include "dump/dump.h"

#include "symbols/code.h"

/* How many of the innermost frames help to tell what kind of wait it is. */
enum { WAIT_EVIDENCE_FRAMES = 8 };

static void copy_into_dump(struct dump *dump, struct str *text)
{
    *text = text->size ? arena_str(&dump->arena, *text) : STR("");
}

static void copy_variables(struct dump *dump, struct php_variables *variables, bool in_jit)
{
    if (variables->count == 0)
        return;
    struct php_variable *items =
        arena_copy(&dump->arena, variables->items, variables->count * sizeof *items);
    for (size_t i = 0; i < variables->count; i++) {
        copy_into_dump(dump, &items[i].name);
        copy_into_dump(dump, &items[i].text);
        copy_into_dump(dump, &items[i].detail);
        copy_variables(dump, &items[i].properties, false);
        if (in_jit && items[i].type < PHP_STRING)
            items[i].type = PHP_IN_JIT;
    }
    variables->items = items;
}

static void copy_values(struct dump *dump, struct frame *frame, bool in_jit)
{
    struct php_frame_values *values = arena_copy(&dump->arena, frame->values, sizeof *values);
    copy_variables(dump, &values->arguments, in_jit);
    copy_variables(dump, &values->locals, in_jit);
    frame->values = values;
}

/* PHP's JIT keeps scalars in registers, even across calls, and leaves old values in the frames.
 * Only native frames can show that none of its code is running, and those of a Fiber's resumer are
 * missing. */
static bool may_run_jit_code(const struct thread_stack *stack)
{
    if (!address_space_has_shared_code(stack->space))
        return false;
    vector_each (native, &stack->native.frames)
        if (php_find_jit_host(stack->space, native->pc))
            return true;
    vector_each (frame, &stack->frames)
        if (str_starts_with(frame->function, STR("Fiber::")))
            return true;
    return stack->native.frames.count == 0 || stack->cut_reason;
}

void dump_keep_stack(struct dump *dump, const struct thread_stack *stack,
                     struct thread_dump *thread)
{
    size_t count = stack->frames.count;
    struct frame *frames = arena_copy(&dump->arena, stack->frames.items, count * sizeof *frames);
    bool in_jit = stack->php.frame_count && stack->php.frames[0].values && may_run_jit_code(stack);
    for (size_t i = 0; i < count; i++) {
        if (frames[i].values)
            copy_values(dump, &frames[i], in_jit && frames[i].file.size);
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
    thread->memory = stack->php.memory;
    if (stack->php.state != PHP_RUNNING)
        return;
    thread->request = stack->php.request;
    copy_into_dump(dump, &thread->request.method);
    copy_into_dump(dump, &thread->request.script);
    copy_into_dump(dump, &thread->request.uri);
    copy_into_dump(dump, &thread->request.path);
}

void dump_hide_session_ids(struct dump *dump, const struct php_options *options)
{
    if (options->show_query)
        return;
    vector_each (process, &dump->processes) {
        process->command = php_hide_session_ids(process->command, &dump->arena);
        for (size_t i = 0; i < process->thread_count; i++) {
            struct thread_dump *thread = &process->threads[i];
            thread->title = php_hide_session_ids(thread->title, &dump->arena);
            thread->wait.path = php_hide_session_ids(thread->wait.path, &dump->arena);
        }
    }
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
