/* Turning the frames of threads' stacks into a profile's locations. */
#pragma once

#include "inspect/thread_stack.h"
#include "profile/profile.h"

/* It serves one profile. All zeroes is ready. */
struct locator {
    struct recent_frame *recent;
    struct string_table files_read;
    struct buffer scratch;
};

void locator_deinit(struct locator *locator);

/* The location of one of the stack's frames. The first time that it meets a source file, it reads
 * that through thread `tid`, for its digest. */
uint32_t locator_find(struct locator *locator, struct profile *profile, pid_t tid,
                      const struct thread_stack *stack, const struct frame *frame);
