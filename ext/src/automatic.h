/* Profiles whole requests as the xhprof.auto_* settings say, and saves them. Whatever goes wrong
 * costs a line in the log, never the request. */
#pragma once

/* From RINIT and RSHUTDOWN. */
void automatic_begin(void);
void automatic_end(void);
