/* What machine code itself reveals, for the places that unwind tables leave out.
 * The architecture's file implements it. */
#pragma once

#include "base/str.h"
#include "unwind/arch.h"
#include "unwind/rule.h"

enum landmark {
    LANDMARK_NONE,
    LANDMARK_CONTEXT_END,   /* where a function started by makecontext returns to */
    LANDMARK_FIBER_END,     /* the same for Boost's make_fcontext, which PHP's Fibers use */
    LANDMARK_SIGNAL_RETURN, /* where a signal handler returns to */
    LANDMARK_CLONE,         /* around the system call, where parent and child share the code */
    LANDMARK_FRAMELESS,     /* a prologue's start, a return or a stub's jump */
    LANDMARK_HALF_FRAME,    /* the frame pointer is saved, but not yet set */
};

enum landmark code_landmark(const struct code_window *code);

/* Whether the instruction before the address could be a call. */
bool code_follows_call(const struct code_window *code);

/* Whether a function sets up the frame pointer within `start`, the first part of its code. */
bool code_sets_frame_pointer(struct str start);

/* For a thread at LANDMARK_CLONE. */
bool registers_of_new_thread(const struct registers *registers);

extern const struct rule frameless_rule;     /* right after a call */
extern const struct rule half_frame_rule;    /* at LANDMARK_HALF_FRAME */
extern const struct rule frame_pointer_rule; /* once the frame pointer is set up */
extern const struct rule signal_return_rule; /* at LANDMARK_SIGNAL_RETURN */
