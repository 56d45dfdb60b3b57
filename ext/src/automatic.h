/* Profiles whole requests as the xhprof.auto_* settings say, and saves the runs. If anything goes
 * wrong, a line is logged and the request goes on unharmed. */
#pragma once

/* From RINIT and RSHUTDOWN. */
void automatic_begin(void);
void automatic_end(void);
