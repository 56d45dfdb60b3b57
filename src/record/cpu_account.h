/* The CPU time that the kernel has counted for the processes being sampled. Comparing the samples
 * with it shows how much they missed. */
#pragma once

#include "inspect/group.h"

/* All zeroes is empty. */
struct cpu_account {
    int64_t used_ns; /* since the first update; the caller may reset it */

    /* Private. */
    VECTOR(struct counted_process) processes;
    int64_t started_ticks; /* since boot; 0 before the first update */
    int64_t departed_ticks, highest_ticks;
    int64_t next_update_ns;
};

void cpu_account_deinit(struct cpu_account *account);

/* Call it after each round. Unless `is_final`, it does nothing if the last update was recent. */
void cpu_account_update(struct cpu_account *account, const struct group *group, bool is_final);
