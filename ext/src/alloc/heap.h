/* Shows a tracker every allocation and free of this thread's PHP heap, through the heap's custom
 * handlers. The blocks still come from the same heap, so its limit and its figures are unchanged.
 * Handlers that are there already, as with USE_ZEND_ALLOC=0, are called in turn. */
#pragma once

#include "alloc/tracker.h"

/* From MINIT. */
void heap_startup(void);

/* Returns NULL, or why the heap can't be watched. */
const char *heap_watch(struct tracker *tracker);
/* Call before the request ends: PHP does not clean up a heap that has handlers. It may be called
 * again. Returns false if another extension took the heap over, so that events were missed. */
bool heap_unwatch(void);
