/* Takes a dump, from live processes or from a core file. */
#pragma once

#include "dump/deadlock.h"
#include "dump/model.h"
#include "inspect/group.h"
#include "inspect/thread_stack.h"

/* Adds the group's processes to `dump`. Call `group_update` first. */
void dump_group(struct group *group, struct dump *dump);

/* Adds the process in the core file at `path` to `dump`. `executable` may be NULL. `*incomplete`
 * is set if something was missing; a warning then says what. */
struct error *dump_core(const char *path, const char *executable,
                        const struct inspect_options *options, struct warnings *warnings,
                        struct dump *dump, bool *incomplete) MUST_USE;

/* The rest is shared by from_live.c and from_core.c. */

/* Copies the frames of `stack` into `thread`, with all that PHP is working on. */
void dump_keep_stack(struct dump *dump, const struct thread_stack *stack,
                     struct thread_dump *thread);

/* Unless `options` say to show them, hides sessions' ids in the paths of a finished dump. */
void dump_hide_session_ids(struct dump *dump, const struct php_options *options);

/* Reads what `waiter` waits for; the names of its frames come from `thread`. */
struct wait dump_read_wait(struct dump *dump, struct wait_reader *reader,
                           const struct thread_dump *thread, struct waiting_thread waiter);
