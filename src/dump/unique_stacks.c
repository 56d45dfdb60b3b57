#include "dump/unique_stacks.h"

#include "base/hash.h"
#include "dump/write.h"

static void append_sized(struct buffer *key, struct str text)
{
    buffer_append(key, (struct str){(const char *)&text.size, sizeof text.size});
    buffer_append(key, text);
}

static void make_key(const struct thread_dump *thread, struct buffer *key)
{
    struct buffer scratch = {0};
    key->size = 0;
    buffer_append_byte(key, (char)thread->php_idle);
    buffer_append_byte(key, (char)thread->crashed);
    append_sized(key, thread->cut_reason);
    for (size_t i = 0; i < thread->frame_count; i++) {
        buffer_append_byte(key, (char)thread->frames[i].kind);
        append_sized(key, frame_name(&thread->frames[i], &scratch));
        scratch.size = 0;
        if (thread->frames[i].values)
            describe_values(&scratch, thread->frames[i].values, 0);
        append_sized(key, buffer_str(&scratch));
    }
    buffer_deinit(&scratch);
}

static int compare_stacks(const void *left, const void *right)
{
    const struct unique_stack *a = left, *b = right;
    int order = COMPARE(unique_stack_first(b)->crashed, unique_stack_first(a)->crashed);
    order = order ? order : COMPARE(b->members.count, a->members.count);
    return order ? order : COMPARE(unique_stack_first(a)->tid, unique_stack_first(b)->tid);
}

void unique_stacks_make(const struct dump *dump, bool merge, unique_stack_list *stacks)
{
    struct string_table keys = {0};
    struct buffer key = {0};
    vector_each (process, &dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++) {
            size_t index = stacks->count;
            if (merge) {
                make_key(&process->threads[i], &key);
                index = string_table_intern(&keys, buffer_str(&key));
            }
            if (index == stacks->count)
                vector_push(stacks, (struct unique_stack){0});
            vector_push(&stacks->items[index].members,
                        (struct stack_member){process, &process->threads[i]});
        }
    }
    if (merge)
        vector_sort(stacks, compare_stacks);
    buffer_deinit(&key);
    string_table_deinit(&keys);
}

void unique_stacks_deinit(unique_stack_list *stacks)
{
    vector_each (stack, stacks)
        vector_deinit(&stack->members);
    vector_deinit(stacks);
}

struct frame unique_stack_frame(const struct unique_stack *stack, size_t index)
{
    struct frame shared = unique_stack_first(stack)->frames[index];
    for (size_t i = 1; i < stack->members.count; i++) {
        const struct frame *frame = &stack->members.items[i].thread->frames[index];
        if (!str_equal(frame->file, shared.file))
            shared.file = STR("");
        if (frame->line != shared.line || shared.file.size == 0)
            shared.line = 0;
    }
    return shared;
}
