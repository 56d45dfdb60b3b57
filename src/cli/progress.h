/* A line on standard error that shows how far a recording has got. */
#pragma once

#include "record/loop.h"

/* Has the loop redraw the line as it runs, if standard error is a terminal that can do that.
 * Afterwards, remove the line with `cli_set_status`. */
void progress_add_to(struct loop *loop);
