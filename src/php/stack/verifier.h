/* Decides whether frames that were copied from a running PHP really called one another.
 *
 * A frame that has returned stays in memory and still points to its caller, so that pointer proves
 * nothing. The link from a frame to its caller is proven if the caller's current instruction names
 * the callee. Any other link must be the same in both copies of the frames. If there is also a
 * reason to doubt it, it is accepted only after several reads in a row agree. */
#pragma once

#include "php/stack/call_site.h"
#include "php/stack/vm_copy.h"

/* Set the first two members, and leave the rest zero. */
struct verifier {
    const struct vm_copy *vm;
    struct function_table *functions;
    struct call_sites call_sites; /* of one request */

    size_t unproven; /* after a refusal: how many frames, from the leaf, are in doubt */

    /* Private. */
    uint8_t distrust[256]; /* by a hash of a frame's address: for how many more reads */
    uint64_t doubted_chain;
    unsigned repeats;
};

/* `functions` holds the function of each frame in `verifier->vm`. */
bool verifier_accepts(struct verifier *verifier, const struct php_function *functions);
