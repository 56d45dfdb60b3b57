/* Generated code keeps a frame pointer, but not in a prologue, an epilogue or a stub. What it does
 * next with sp and the frame pointer shows which is the case where a thread was interrupted. */
#pragma once

#include "unwind/walker.h"

/* From the weakest evidence to the strongest. */
enum outlook {
    OUTLOOK_NONE,      /* nothing within reach could be followed */
    OUTLOOK_JUMPS,     /* to a computed address: the end of a stub, or a switch */
    OUTLOOK_GOES_ON,   /* it calls or goes far, and leaves the frame pointer as it is */
    OUTLOOK_DOUBTFUL,  /* it is moving its return address, or has another use for the register */
    OUTLOOK_FRAMELESS, /* it returns, or makes a frame */
    OUTLOOK_FRAMED,    /* it takes down the frame that the frame pointer points to */
};

struct lookahead {
    enum outlook outlook;
    uint64_t entry_sp; /* for JUMPS and FRAMELESS: sp as it is right after a call */
    bool calls;
};

struct lookahead look_ahead(struct address_space *space, const struct walker *walker, uint64_t fp);

/* How the code gets from the start of `function` to the walker without making a frame. */
enum approach {
    APPROACH_NONE, /* no such path is within reach */
    APPROACH_FRAMELESS,
    APPROACH_LOSES_SP, /* by making room for arguments: the return address may not have followed yet
                        */
};

enum approach look_from_entry(struct address_space *space, const struct walker *walker,
                              uint64_t function);
