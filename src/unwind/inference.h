/* Getting past code that has no unwind tables: generated code, stubs and hand-written assembly. */
#pragma once

#include "unwind/walker.h"

/* Moves to the caller if the code and the stack give good evidence of where it is. Unless the
 * instructions prove it, the step sets `walker->assumed`. For a thread that clone has just created,
 * it returns false with UNWIND_ROOT. */
bool infer_caller(const struct unwinder *unwinder, const struct registers *registers,
                  struct walker *walker);

/* For a frame whose table needs a register that is unknown. Its epilogue may do without. */
bool infer_caller_without_register(struct address_space *space, struct walker *walker);
