/* Decides whether frames that were copied from a running PHP really called one another.
 *
 * A frame that has returned stays in memory, pointing to wherever its caller was, so pointing there
 * proves nothing. A link is proven if the caller waits at an instruction that names the callee. Any
 * other must have stood still, and if there is reason to doubt it, do so several times running. */
#pragma once

#include "php/stack/call_site.h"
#include "php/stack/vm_copy.h"

/* All zeroes but the first two members is ready for use. */
struct verifier {
    const struct vm_copy *vm;
    struct function_table *functions;
    struct call_sites call_sites; /* of one request */

    size_t unproven; /* by the last refusal: frames from the leaf; all their callers do hold */

    /* Private. */
    uint8_t unrest[256]; /* by a frame's address: how lately it was seen to change */
    uint64_t doubted_chain;
    unsigned repeats;
};

/* `functions` has one for each of the copied frames. */
bool verifier_accepts(struct verifier *verifier, const struct php_function *functions);
