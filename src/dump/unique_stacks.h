/* Folding threads with the same stack into one. Stacks are compared by function names. */
#pragma once

#include "inspect/inspect.h"

struct fold_member {
    const struct process_dump *process;
    const struct thread_dump *thread;
};

struct fold {
    VECTOR(struct fold_member) members; /* in the dump's order; never none */
};

/* All zeroes is empty. It borrows from the dump. */
typedef VECTOR(struct fold) fold_list;

/* With `unique`, the largest fold comes first. Without, each thread is a fold of its own. */
void folds_make(const struct dump *dump, bool unique, fold_list *folds);
void folds_deinit(fold_list *folds);

/* A frame of the fold's stack, without a line that its threads don't share. */
struct frame fold_frame(const struct fold *fold, size_t index);

static inline const struct thread_dump *fold_first(const struct fold *fold)
{
    return fold->members.items[0].thread;
}
