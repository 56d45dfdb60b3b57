/* Tells whether a running thread stayed in one piece of work through a hole in its samples, as when
 * xhstack got no CPU. Otherwise such a hole would make two stalls of one. */
#pragma once

#include "inspect/thread_stack.h"
#include "profile/profile.h"

/* The fewest samples that make a stall. With more, a stall that had just begun would share only the
 * thread's loop with them, and be taken to fill a hole in which it ended. */
enum { BUSY_STREAK_NODES = 3 };

/* A thread's latest samples in a row that were all running. All zeroes is none. */
struct busy_streak {
    uint64_t samples;
    uint32_t nodes[BUSY_STREAK_NODES]; /* a ring */
    int64_t request_start_ns;
    uint64_t sleeps; /* as the kernel had counted them at `counted_ns`, unless that is 0 */
    int64_t counted_ns;
};

/* `node` is the stack's, in the profile. */
void busy_streak_add(struct busy_streak *streak, pid_t tid, const struct thread_stack *stack,
                     uint32_t node);

/* Whether the thread hasn't slept since those samples, and is still in the call that they share. */
bool busy_streak_goes_on(const struct busy_streak *streak, const struct profile *profile, pid_t tid,
                         const struct thread_stack *stack, uint32_t node);
