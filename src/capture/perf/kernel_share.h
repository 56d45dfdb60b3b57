/* An ordinary user's perf events tick only in user code. If each running thread were sampled at its
 * next tick, time in system calls would be shown as that of the code that runs after them. So a
 * thread is taken to be in the kernel for as many samples as the kernel's own count of its system
 * time calls for. */
#pragma once

#include "process/probe.h"

/* All zeroes is ready for use. */
struct kernel_share {
    uint64_t cpu_ticks, system_ticks; /* when `share` was worked out */
    unsigned samples;
    double share, owed;
};

/* For each sample of a running thread: whether it is one of those. */
bool kernel_share_is_due(struct kernel_share *share, const struct probe *probe);

/* Says that a sample which wasn't due found the thread in the kernel all the same. */
void kernel_share_pay(struct kernel_share *share);
