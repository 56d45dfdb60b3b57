#include "dump/unique_stacks.h"

#include "base/hash.h"

static void append_sized(struct buffer *key, struct str text)
{
    buffer_append(key, (struct str){(const char *)&text.size, sizeof text.size});
    buffer_append(key, text);
}

static void describe_stack(const struct thread_dump *thread, struct buffer *key)
{
    struct buffer scratch = {0};
    key->size = 0;
    buffer_append_byte(key, (char)thread->php_idle);
    append_sized(key, thread->cut_reason);
    for (size_t i = 0; i < thread->frame_count; i++) {
        buffer_append_byte(key, (char)thread->frames[i].kind);
        append_sized(key, frame_name(&thread->frames[i], &scratch));
    }
    buffer_deinit(&scratch);
}

static int compare_folds(const void *left, const void *right)
{
    const struct fold *a = left, *b = right;
    int order = COMPARE(b->members.count, a->members.count);
    return order ? order : COMPARE(fold_first(a)->tid, fold_first(b)->tid);
}

void folds_make(const struct dump *dump, bool unique, fold_list *folds)
{
    struct string_table stacks = {0};
    struct buffer key = {0};
    vector_each (process, &dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++) {
            size_t index = folds->count;
            if (unique) {
                describe_stack(&process->threads[i], &key);
                index = string_table_intern(&stacks, buffer_str(&key));
            }
            if (index == folds->count)
                vector_push(folds, (struct fold){0});
            vector_push(&folds->items[index].members,
                        (struct fold_member){process, &process->threads[i]});
        }
    }
    if (unique)
        vector_sort(folds, compare_folds);
    buffer_deinit(&key);
    string_table_deinit(&stacks);
}

void folds_deinit(fold_list *folds)
{
    vector_each (fold, folds)
        vector_deinit(&fold->members);
    vector_deinit(folds);
}

struct frame fold_frame(const struct fold *fold, size_t index)
{
    struct frame shared = fold_first(fold)->frames[index];
    for (size_t i = 1; i < fold->members.count; i++) {
        const struct frame *frame = &fold->members.items[i].thread->frames[index];
        if (!str_equal(frame->file, shared.file))
            shared.file = STR("");
        if (frame->line != shared.line || shared.file.size == 0)
            shared.line = 0;
    }
    return shared;
}
