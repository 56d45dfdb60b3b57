/* What the BPF programs and the code that loads them agree on. */
#pragma once

#include "process/copy_plan.h"

/* registers.bpf.c writes one of these for the thread that it is asked about. */
enum { MOST_SAVED_REGISTERS = 40 };

struct thread_state {
    __u64 switches; /* how often it has left a CPU */
    __u32 on_cpu, runnable;
    __u64 registers[MOST_SAVED_REGISTERS]; /* the kernel's pt_regs */
};

/* copy.bpf.c reads its request from this area, and writes its result there. */
enum {
    MOST_STACK_WINDOWS = 4,
    COPY_AREA_BYTES = 10 << 20,
    DEEPEST_STACK_COPY = 8 << 20, /* the usual limit of a stack */
};

struct stack_window {
    __u64 start;     /* ignored for the first window, which starts at the stack pointer */
    __u64 low, high; /* the mapping that it should lie in */
};

/* The bytes follow, padded to a multiple of 8. */
struct copied_piece {
    __u64 address, size;
};

struct copy_area {
    __u32 sp_offset, red_zone; /* the first is an offset into pt_regs */
    __u32 depth, window_count;
    struct stack_window windows[MOST_STACK_WINDOWS];
    struct copy_plan plan;

    __u32 used;        /* bytes of `pieces`: one for each window, then those of the plan */
    __u32 plan_failed; /* some of its memory couldn't be read, or didn't fit */
    char pieces[COPY_AREA_BYTES + sizeof(struct copied_piece) + LARGEST_PLANNED_COPY];
};
