/* The names of the kernel's frames. */
#pragma once

#include "process/kernel_stack.h"

/* All zeroes is ready for use. /proc/kallsyms is read when an address first needs it. */
struct kernel_symbols {
    bool was_read;
    struct buffer text;
    VECTOR(struct kernel_symbol) symbols; /* in order of address */
};

void kernel_symbols_deinit(struct kernel_symbols *symbols);

typedef VECTOR(struct str) kernel_names;

/* Replaces `names` with the stack's functions, leaf first; one without a symbol is empty. They last
 * as long as both `symbols` and `stack` do. */
void kernel_symbols_name(struct kernel_symbols *symbols, const struct kernel_stack *stack,
                         kernel_names *names);
