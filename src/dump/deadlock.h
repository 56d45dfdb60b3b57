/* Finds deadlocks: cycles of threads in which each waits for the next, with no timeout, and no
 * other thread could end the wait. */
#pragma once

#include "dump/model.h"

/* Sets `deadlocked` in each thread that is on such a cycle. */
void dump_mark_deadlocks(struct dump *dump);

/* True for exactly one thread of each deadlock, the one with the lowest id. */
bool dump_leads_deadlock(const struct dump *dump, const struct thread_dump *thread);
