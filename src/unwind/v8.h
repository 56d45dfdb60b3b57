/* What is known of the frames of V8, which runs Node. */
#pragma once

#include "unwind/walker.h"

/* Whether code of V8's that is making a call has a frame, wherever its prologue may be. The one
 * exception is a function that is calling the builtin which makes its frame. */
bool v8_has_set_frame_pointer(struct address_space *space, struct walker *walker);
