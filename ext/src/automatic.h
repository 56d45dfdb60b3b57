/* Profiles whole requests as the xhprof.auto_* settings say, and saves them. Whatever goes wrong
 * costs a line in the log, never the request. */
#pragma once

#include "store.h"

struct automatic {
    /* Fixed before the program starts, so that it can't redirect the file. */
    char folder[MAXPATHLEN];
    /* The start of the .meta file. */
    struct buffer meta;
    struct store_usage usage;
    int64_t quiet_until_ns;
};

/* From RINIT and RSHUTDOWN. */
void automatic_begin(void);
void automatic_end(void);
