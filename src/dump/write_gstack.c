/* A dump as gstack prints it, for the scripts that read that. */
#include <inttypes.h>

#include "base/text.h"
#include "dump/write.h"

static void append_heading(struct buffer *text, const struct fold *fold)
{
    const struct thread_dump *thread = fold_first(fold);
    buffer_printf(text, "Thread %td (", thread - fold->members.items[0].process->threads + 1);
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
    if (fold->members.count > 1)
        buffer_printf(text, " and %zu more", fold->members.count - 1);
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

static void append_stack(struct buffer *text, const struct fold *fold)
{
    const struct thread_dump *thread = fold_first(fold);
    append_heading(text, fold);
    for (size_t i = 0; i < thread->frame_count; i++) {
        struct frame frame = fold_frame(fold, i);
        bool shares_address = i > 0 && thread->frames[i - 1].inlined;
        buffer_printf(text, "#%-2zu ", i);
        append_frame(text, &frame, frame.kind == FRAME_NATIVE && !shares_address,
                     fold->members.items[0].process->executable);
        buffer_append_byte(text, '\n');
    }
    if (thread->cut_reason.size)
        buffer_printf(text, "Backtrace stopped: %.*s\n", STR_ARG(thread->cut_reason));
    buffer_append_byte(text, '\n');
}

/* Process by process, with the highest thread number first. */
static int compare_folds(const void *left, const void *right)
{
    const struct fold_member *a = ((const struct fold *)left)->members.items;
    const struct fold_member *b = ((const struct fold *)right)->members.items;
    return a->process != b->process ? COMPARE(a->process, b->process)
                                    : COMPARE(b->thread, a->thread);
}

void dump_print_gstack(const fold_list *folds)
{
    fold_list ordered = {0};
    vector_each (fold, folds)
        vector_push(&ordered, *fold);
    vector_sort(&ordered, compare_folds);

    struct buffer text = {0};
    vector_each (fold, &ordered) {
        text.size = 0;
        append_stack(&text, fold);
        fwrite(text.data, 1, text.size, stdout);
    }
    buffer_deinit(&text);
    vector_deinit(&ordered);
}
