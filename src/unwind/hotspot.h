/* What is known of the frames of HotSpot, which runs Java. */
#pragma once

#include "unwind/walker.h"

/* Whether `address` is in code that HotSpot generated. */
bool hotspot_made(struct address_space *space, uint64_t address);

/* The interpreter makes no calls of methods: it pushes a return address, and jumps. This says
 * whether the walker is at such an address, with the interpreter's frame under it. */
bool hotspot_returns_to_interpreter(struct address_space *space, struct walker *walker);

/* Whether the walker is in code of a HotSpot that gives every method a frame pointer. */
bool hotspot_keeps_frames(struct address_space *space, const struct walker *walker);

/* Whether the frame pointer must be the frame's own, since all such code sets it. */
bool hotspot_has_set_frame_pointer(struct address_space *space, struct walker *walker);
