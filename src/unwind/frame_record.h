/* Frame pointers on a CPU with a link register, where they prove less. A function may have no frame
 * record at all and still leave no trace on the stack. And a record lies anywhere in its frame, so
 * that it gives the caller's pc, but only a lower bound of its sp. */
#pragma once

#include "unwind/walker.h"

/* Whether the code from `function`, which may be 0, up to the walker's pc sets the frame pointer.
 */
bool frame_record_has_prologue(struct address_space *space, uint64_t function,
                               const struct walker *walker);

/* Whether the record at `fp` is that of the walker's function, as far as the link register tells.
 * `function` is where that starts, or 0. */
bool frame_record_is_own(struct walker *walker, uint64_t function, uint64_t fp);

/* Raises sp to where `rule` expects it, going by the frame pointer. `address` is the rule's. */
bool frame_record_find_sp(struct address_space *space, uint64_t address, const struct rule *rule,
                          struct walker *walker);
