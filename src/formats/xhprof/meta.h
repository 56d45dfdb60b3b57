/* What is known of the request that a run served. */
#pragma once

#include <jansson.h>

#include "formats/io/input_file.h"

/* Sets the facts "method", "path", "host" and "script", and the times, as far as `meta` has them.
 * It may be the extension's flat object or XHGui's "meta"; NULL is allowed. */
void xhprof_meta_apply(const json_t *meta, struct profile *profile);

/* The same from the ".meta" file beside the input, if there is one. A bad one is warned of. */
void xhprof_meta_read_beside(const struct input_file *input, struct warnings *warnings,
                             struct profile *profile);
