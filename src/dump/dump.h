/* Making a dump: one look at every thread, with what it waits for. */
#pragma once

#include "inspect/group.h"
#include "inspect/thread_stack.h"

/* Call `group_update` first. */
void dump_group(struct group *group, struct dump *dump);

/* `executable` may be NULL. `*incomplete` says that a warning told of something missing. */
struct error *dump_core(const char *path, const char *executable,
                        const struct inspect_options *options, struct warnings *warnings,
                        struct dump *dump, bool *incomplete) MUST_USE;

/* For the two above. Copies a named stack's stack and request into `thread`. */
void dump_keep_stack(struct dump *dump, const struct thread_stack *stack,
                     struct thread_dump *thread);

/* For the two above. Reads what `waiter` waits for; the names of its frames come from `thread`. */
struct wait dump_read_wait(struct dump *dump, struct wait_reader *reader,
                           const struct thread_dump *thread, struct waiting_thread waiter);

/* For the two above. Marks each thread on a cycle of waits that nothing can end. */
void dump_mark_deadlocks(struct dump *dump);
