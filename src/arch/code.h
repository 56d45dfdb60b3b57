/* What machine code itself reveals, in the places that unwind tables leave out. */
#pragma once

#include <stdint.h>

enum { CODE_REACH = 24 };

/* The code on either side of an address, which is at `bytes[CODE_REACH]`. Zeroes stand for what
 * can't be read. */
struct code_window {
    uint8_t bytes[2 * CODE_REACH];
};

/* Instructions that are recognised by their bytes. */
enum landmark {
    LANDMARK_NONE,
    LANDMARK_CONTEXT_END,   /* where a function started by makecontext returns to */
    LANDMARK_FIBER_END,     /* the same for Boost's make_fcontext */
    LANDMARK_THREAD_START,  /* what only the child of musl's clone runs */
    LANDMARK_SIGNAL_RETURN, /* where a signal handler returns to */
    LANDMARK_CLONE,         /* around the system call, where parent and child share the code */
    LANDMARK_FRAMELESS,     /* a prologue's start, a return or a stub's jump */
    LANDMARK_HALF_FRAME,    /* two words are on the stack, and no frame pointer is set */
};
