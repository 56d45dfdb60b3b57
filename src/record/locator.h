/* Turning the frames of threads' stacks into a profile's locations. */
#pragma once

#include "inspect/thread_stack.h"
#include "record/line_finder.h"

/* It serves one profile. Set `lines`, and leave the rest zero. */
struct locator {
    struct line_finder *lines; /* is asked about each new native address; may be NULL */
    struct recent_frame *recent;
    struct string_table files_read;
    struct buffer scratch;
};

void locator_deinit(struct locator *locator);

/* The location of one of the stack's frames. The first time that it meets a PHP source file, it
 * reads that through thread `tid`, for its digest. */
uint32_t locator_find(struct locator *locator, struct profile *profile, pid_t tid,
                      const struct thread_stack *stack, const struct frame *frame);
