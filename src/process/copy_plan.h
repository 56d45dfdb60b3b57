/* Memory that must be copied at the same instant as a running thread's stack. The copy is made by
 * the kernel, so the plan is data that a BPF program can follow. */
#pragma once

#include <linux/types.h>

enum { COPY_PLAN_RANGES = 2, LARGEST_PLANNED_COPY = 4096 };

/* No size exceeds LARGEST_PLANNED_COPY. What has the size or address 0 is not copied. */
struct copy_plan {
    struct {
        __u64 address, size;
    } ranges[COPY_PLAN_RANGES];

    /* A linked list: each node, and one struct that each node points to. */
    struct {
        __u64 head; /* where the pointer to the first node is */
        __u32 node_size, next_offset;
        __u32 pointer_offset, pointee_size;
    } list;
};
