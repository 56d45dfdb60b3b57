/* Finds deadlocks: cycles of threads in which each waits for the next, with no timeout, and no
 * other thread could end the wait. */
#pragma once

#include "dump/model.h"

/* Sets `deadlocked` in each thread that is on such a cycle, and `leads_deadlock` in one of each
 * cycle. It also indexes the threads. */
void dump_mark_deadlocks(struct dump *dump);

/* Takes the marks off the whole cycle that `thread` is on, if it is on one. */
void dump_unmark_deadlock(const struct dump *dump, struct thread_dump *thread);

/* The one thread that could end this one's wait; NULL if others could, or it isn't known. */
struct thread_dump *dump_sole_blocker(const struct dump *dump, const struct thread_dump *thread);
