/* What the functions on a waiting thread's stack say of its wait: a database waits for a row's lock
 * in the same system call as for its next client. No name may be empty. */
#pragma once

#include "base/str.h"

/* How many of the innermost functions tell the kind of a wait. */
enum { WAITING_FRAMES = 8 };

/* Whatever a thread waits for below this function, it has work in hand. */
bool function_is_at_work(struct str function);

/* It waits for work, in a call that otherwise means being held up. */
bool function_awaits_work(struct str function);

bool function_takes_a_lock(struct str function);
