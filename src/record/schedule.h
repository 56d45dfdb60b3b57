/* When rounds are due. Time is cut into equal slots, and each round falls at a random point of its
 * own slot. So the rate is exact, yet rounds can't fall into step with periodic work in the target.
 * That point moves by at most half a slot from one round to the next, which keeps any gap under one
 * and a half periods, and so bounds the error of a stall's times. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct schedule {
    int64_t period_ns; /* 0 for no waiting */
    int64_t slot_start_ns, due_ns;
    unsigned short random_state[3];
};

/* The first round is due at once. */
void schedule_init(struct schedule *schedule, int64_t period_ns);

/* Starts the slots anew, after a pause. */
void schedule_restart(struct schedule *schedule, int64_t now_ns);

/* Moves on after a round, and returns how many slots have passed without one. */
uint64_t schedule_advance(struct schedule *schedule, int64_t now_ns);

/* Sleeps until the next round. False if a signal or the deadline comes first. */
bool schedule_wait(const struct schedule *schedule, int64_t deadline_ns);

/* Asks the kernel to let the calling thread run as soon as it wakes, rather than when a busy thread
 * has used up its turn, milliseconds later. It gets no more CPU time for that. */
void schedule_ask_for_prompt_wakeups(void);
