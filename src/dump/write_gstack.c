/* Writes a dump as gstack does, for scripts that parse gstack's output. */
#include <inttypes.h>

#include "base/text.h"
#include "dump/write.h"

static void append_heading(struct buffer *text, const struct unique_stack *stack)
{
    const struct thread_dump *thread = unique_stack_first(stack);
    buffer_printf(text, "Thread %td (", thread - stack->members.items[0].process->threads + 1);
    if (thread->thread_pointer)
        buffer_printf(text, "Thread 0x%" PRIx64 " (LWP %d)", thread->thread_pointer, thread->tid);
    else
        buffer_printf(text, "LWP %d", thread->tid);
    if (thread->name.size) {
        buffer_append(text, STR(" \""));
        text_append_printable(text, thread->name);
        buffer_append_byte(text, '"');
    }
    buffer_append_byte(text, ')');
    if (stack->members.count > 1)
        buffer_printf(text, " and %zu more", stack->members.count - 1);
    buffer_append(text, STR(":\n"));
}

static void append_frame(struct buffer *text, const struct frame *frame, bool with_address,
                         struct str executable)
{
    if (frame->signal_trampoline) {
        buffer_append(text, SIGNAL_FRAME_NAME);
        return;
    }
    if (with_address)
        buffer_printf(text, "0x%016" PRIx64 " in ", frame->address);
    text_append_printable(text, frame->function.size ? frame->function : STR("??"));
    buffer_append(text, STR(" ()"));
    if (frame->file.size) {
        buffer_append(text, STR(" at "));
        text_append_printable(text, frame->file);
        if (frame->line)
            buffer_printf(text, ":%u", frame->line);
    } else if (frame->module.size && !str_equal(frame->module, executable)) {
        buffer_append(text, STR(" from "));
        text_append_printable(text, frame->module);
    }
}

static void append_stack(struct buffer *text, const struct unique_stack *stack)
{
    const struct thread_dump *thread = unique_stack_first(stack);
    append_heading(text, stack);
    for (size_t i = 0; i < thread->frame_count; i++) {
        struct frame frame = unique_stack_frame(stack, i);
        bool shares_address = i > 0 && thread->frames[i - 1].inlined;
        buffer_printf(text, "#%-2zu ", i);
        append_frame(text, &frame, frame.kind == FRAME_NATIVE && !shares_address,
                     stack->members.items[0].process->executable);
        buffer_append_byte(text, '\n');
    }
    if (thread->cut_reason.size)
        buffer_printf(text, "Backtrace stopped: %.*s\n", STR_ARG(thread->cut_reason));
    buffer_append_byte(text, '\n');
}

/* Process by process, with the highest thread number first. */
static int compare_stacks(const void *left, const void *right)
{
    const struct stack_member *a = ((const struct unique_stack *)left)->members.items;
    const struct stack_member *b = ((const struct unique_stack *)right)->members.items;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(b->thread, a->thread);
}

void dump_write_gstack(FILE *stream, const unique_stack_list *stacks)
{
    unique_stack_list ordered = {0};
    vector_each (stack, stacks)
        vector_push(&ordered, *stack);
    vector_sort(&ordered, compare_stacks);

    struct buffer text = {0};
    vector_each (stack, &ordered) {
        text.size = 0;
        append_stack(&text, stack);
        fwrite(text.data, 1, text.size, stream);
    }
    buffer_deinit(&text);
    vector_deinit(&ordered);
}
