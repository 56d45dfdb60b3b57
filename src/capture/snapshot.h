/* A thread's registers and a copy of its stack: what every live source gives the unwinder. */
#pragma once

#include "arch/arch.h"
#include "base/buffer.h"
#include "process/frame_chain.h"
#include "process/kernel_stack.h"
#include "process/maps.h"
#include "process/memory.h"

enum {
    MOST_OTHER_STACKS = 3,
    OTHER_STACK_SLACK = 4096, /* the next signal may come a few frames deeper */
};

/* How much of a thread's stack to copy. It starts small, as all zeroes, and is widened when the
 * unwinder asks for what wasn't copied. */
struct stack_plan {
    size_t depth; /* bytes, for each stack; 0 for the default */
    /* Where frames go on, as they do after a signal handler's alternate stack. */
    uint64_t other_stacks[MOST_OTHER_STACKS];
    unsigned other_stacks_seen;
    /* Also take what the frame pointer leads to on another stack. Go changes stacks too often for
     * a second copy to find the thread on the same one. */
    bool follows_frame_pointer;
};

size_t stack_plan_depth(const struct stack_plan *plan);
size_t stack_plan_other_stacks(const struct stack_plan *plan);

static inline bool stack_plan_is_default(const struct stack_plan *plan)
{
    return !plan->depth && !plan->other_stacks_seen;
}

struct snapshot {
    struct memory memory; /* reads the copy */
    const struct arch *arch;
    struct registers registers;
    struct blocked_call call;
    struct memory_span windows[2 + MOST_OTHER_STACKS];
    size_t window_count;
    size_t depth;             /* the most that was copied into each window */
    bool can_go_deeper;       /* another copy could have a greater depth */
    struct frame_chain chain; /* empty unless it is a perf sample that asked for one */
    struct kernel_stack kernel;
    struct buffer storage;
};

void snapshot_init(struct snapshot *snapshot);
void snapshot_deinit(struct snapshot *snapshot);

/* Allocates what `snapshot_copy_stack` will need, so that it needn't during a stop. */
void snapshot_prepare(struct snapshot *snapshot, const struct stack_plan *plan);

/* Copies from the snapshot's stack pointer upwards. `maps` may be out of date. */
void snapshot_copy_stack(struct snapshot *snapshot, const struct stack_plan *plan,
                         const struct maps *maps, struct memory *source);

/* Makes the plan cover `address`, which the frame at `sp` needs and the snapshot lacks. False if no
 * plan could. */
bool stack_plan_widen(struct stack_plan *plan, const struct snapshot *snapshot,
                      const struct maps *maps, uint64_t sp, uint64_t address);

/* Starts the plan anew if the snapshot holds far more than the `used` bytes. A stack that lies in a
 * heap, as a coroutine's does, has no mapping's end to keep later copies short. */
void stack_plan_narrow(struct stack_plan *plan, const struct snapshot *snapshot, uint64_t used);
