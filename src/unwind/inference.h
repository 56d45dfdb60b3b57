/* Getting past code that has no unwind tables: generated code, stubs and hand-written assembly. */
#pragma once

#include "unwind/walker.h"

/* Moves to the caller where the code and the stack give good evidence of it. The evidence falls
 * short of proof, so the step counts as assumed. A new thread "fails" with UNWIND_ROOT. */
bool infer_caller(const struct unwinder *unwinder, const struct registers *registers,
                  struct walker *walker);
