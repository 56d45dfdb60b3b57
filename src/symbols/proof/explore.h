/* Follows every path from one instruction, and reports what they do to the stack. */
#pragma once

#include "symbols/proof/machine.h"
#include "symbols/proof/survey.h"

/* What all the explorations for one proof share. */
struct explorer {
    struct survey *survey;
    unsigned steps_left;
    unsigned depth; /* of callees that are being explored */
};

/* What comes after a call that never returns is unrelated code. So a path goes past a call only if
 * the callee is seen to return, unless the exploration is hopeful. */
struct quest {
    uint64_t start;
    bool is_entry;      /* of a function; see `machine_init_called` */
    bool is_hopeful;    /* goes past any call, unless the callee is seen never to return */
    bool wants_no_more; /* than one return */
    uint64_t goal;      /* an instruction to look out for, or 0 */
};

struct findings {
    bool returns, reaches_goal;
    struct machine at_return; /* after it */
    struct machine at_goal;   /* before it */
    bool goal_is_hoped;       /* the exploration that came to it was hopeful */

    bool is_open;       /* some path could not be followed to its end */
    bool is_unsound;    /* returns disagree, or the steps ran out: nothing else here counts */
    bool sp_varies;     /* paths met with different sps, and had set no frame pointer */
    unsigned call_sps;  /* a bit for each `stack_phase` at which a call is made */
    bool saves_to_call; /* some call is made with the return address on the stack */
};

/* The ABI has sp at a multiple of 16 for every call. A frame's base is sp at such a call. */
static inline unsigned stack_phase(int32_t offset)
{
    return 1U << (uint32_t)offset % 16;
}

bool never_returns(struct explorer *explorer, uint64_t function);

void explore(struct explorer *explorer, const struct quest *quest, struct findings *findings);
