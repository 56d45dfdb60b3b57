/* Reads the stack for one sample, from PHP's frames and from a glimpse of them. */
#pragma once

#include "profile/functions.h"
#include "sample/onlooker.h"

/* A run of the garbage collector, which has no frame of its own. */
struct collection {
    const zend_execute_data *caller;
};

struct stack_entry {
    uint32_t function;
    /* How many calls with the same name are further out in the same Fiber. */
    uint32_t recursion;
    /* 0 if there is none. */
    uint32_t line;
};

struct stack_reader {
    struct function_table *functions;
    /* Whether to read lines, and to name calls by their queries and URLs. */
    bool is_detailed;
    /* Whether the stacks come from an onlooker. */
    bool reads_copies;
    /* NULL unless the garbage collector is running. */
    const struct collection *collection;
    /* The calls that began before the run and have not been seen to end, outermost first. */
    struct buffer old_calls;
    /* The frames that are on the stack, and the result. Both have the innermost first. */
    struct buffer frames, entries;
};

/* Where PHP's thread is when it takes a sample. */
struct checkpoint {
    const zend_execute_data *frame;
    /* Work that `frame` is doing without a frame of its own, or FUNCTION_SKIPPED. */
    uint32_t leaf;
};

/* Notes the calls that are under way now, so that stacks show them as a part of main(). */
void stack_reader_note_old_calls(struct stack_reader *reader);
void stack_reader_deinit(struct stack_reader *reader);

/* Each of these fills reader->entries, and ends them with main(). `glimpse` may be NULL. */

/* For when an observer has seen to it that the stack has not changed since the tick. `outermost` is
 * the outermost call that began during the run, or NULL. The glimpse only gives the line. */
void stack_read_unchanged(struct stack_reader *reader, struct checkpoint at,
                          const zend_execute_data *outermost, const struct glimpse *glimpse);
/* For when calls may have begun and ended since the tick. If one that has ended can't be named, the
 * stack ends in its caller. */
void stack_read_glimpsed(struct stack_reader *reader, struct checkpoint at,
                         const struct glimpse *glimpse);
/* For a stack that was copied since the last checkpoint. It ends in the caller of a call that can't
 * be named. */
void stack_read_copied(struct stack_reader *reader, struct checkpoint at, struct onlooker *onlooker,
                       const struct stack_copy *copy);
