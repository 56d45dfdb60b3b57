/* Names the global variable at an address, such as a lock. */
#pragma once

#include "inspect/thread_stack.h"

/* The variables of the modules that were asked about. All zeroes is empty. It must not outlive the
 * address spaces of the stacks that it has seen. */
struct variables {
    VECTOR(struct module_variables) modules;
    const struct thread_stack *stack; /* set by the caller: its modules are the ones searched */
    struct arena names;
};

void variables_deinit(struct variables *variables);

/* "big_lock" or "shards+0x50"; empty if there is none. It fits `waiting_thread.name_variable`. */
struct str variables_name(void *variables, uint64_t address);
