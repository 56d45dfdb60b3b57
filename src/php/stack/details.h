/* What a dump adds to a stack that has been read: its frames' values, and its query. */
#pragma once

#include "php/php.h"
#include "php/stack/thread.h"
#include "php/stack/vm_copy.h"

/* `frames` and `roles` are the stack's, and `vm` is what they were made from. */
struct listed_stack {
    const struct vm_copy *vm;
    struct php_frame *frames;
    const struct frame_role *roles;
    size_t count;
};

/* Sets the frames' `values`. The thread must not have moved since they were read. */
void details_read_values(struct listed_stack stack, const struct php_options *options,
                         struct arena *arena);

/* As `php_read_query`. */
struct php_query details_read_query(struct listed_stack stack, bool is_verbatim,
                                    struct arena *arena);
