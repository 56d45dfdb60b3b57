/* Finds a thread's native frames, given its registers and a way to read its memory. */
#pragma once

#include "base/vector.h"
#include "process/frame_chain.h"
#include "process/memory.h"
#include "symbols/address_space.h"

struct native_frame {
    uint64_t pc;
    uint64_t sp;
    bool interrupted;       /* `pc` is the next instruction to run, not a return address */
    bool signal_trampoline; /* the frame that the kernel put under a signal handler */
};

enum unwind_end {
    UNWIND_ROOT,           /* the stack is whole */
    UNWIND_NEEDS_REGISTER, /* a frame is based on a register that wasn't given */
    UNWIND_NEEDS_MEMORY,   /* the memory at `end_address` couldn't be read */
    UNWIND_UNDER_SIGNAL,   /* the same, but another copy would not help; see `go_is_under_signal` */
    UNWIND_NOT_MAPPED,     /* no code is known at `end_address`: the maps may be out of date */
    UNWIND_NO_RULE,        /* nothing says how to get past the last frame */
    UNWIND_CORRUPT,        /* the frames contradict one another */
    UNWIND_TOO_DEEP,
};

struct native_stack {
    VECTOR(struct native_frame) frames; /* leaf first; all are certain, even in a cut stack */
    enum unwind_end end;
    uint64_t end_address;
};

/* The code that a stack runs in. */
struct unwinder {
    struct address_space *space;
    /* An interpreter's JIT may run its code on the interpreter's own C frame. Given an address in
     * generated code, this returns one in that interpreter's body, or 0. Optional. */
    uint64_t (*find_jit_host)(struct address_space *space, uint64_t address);
    const struct frame_chain *chain; /* of the same instant as the registers; optional */
    /* Where the tables need a register that is unknown, try the instructions, which is slower. */
    bool may_read_code;
};

/* Replaces what `stack` held. `memory` is asked for the stack's bytes only. May open files, so no
 * thread should be stopped. */
void unwind(const struct unwinder *unwinder, const struct registers *registers,
            struct memory *memory, struct native_stack *stack);

/* A few words for the mark that ends a cut stack: "no unwind information". */
const char *unwind_end_reason(enum unwind_end end);

/* The address by which to look a frame up. A return address points after the call, and so into the
 * next function if the callee never returns. The byte before it is always within the call. */
static inline uint64_t frame_lookup_address(const struct native_frame *frame)
{
    return frame->interrupted || frame->signal_trampoline ? frame->pc : frame->pc - 1;
}
