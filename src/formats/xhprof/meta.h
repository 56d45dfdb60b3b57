/* What is known of the request that a run served: the extension's ".meta" file, or XHGui's "meta".
 * Wherever `meta` is taken, NULL is allowed. */
#pragma once

#include <jansson.h>

#include "formats/io/input_file.h"

/* The ".meta" file beside the input, for json_decref; NULL without one. A bad one is warned of. */
json_t *xhprof_meta_load(const struct input_file *input, struct warnings *warnings);

/* Sets the times, and the facts that profile/runs.h lists, as far as `meta` has them. */
void xhprof_meta_apply(const json_t *meta, struct profile *profile);

/* Whether the run may have been sampled, although it has the form of a trace. Its edges must then
 * not be added to a sum before `xhprof_meta_finish`. */
bool xhprof_meta_says_sampled(const json_t *meta, const struct input_file *input);

/* For a run that the extension may have saved: applies `meta`, and if the run was sampled, turns
 * its "calls" into the samples that they are. */
void xhprof_meta_finish(const json_t *meta, const struct input_file *input,
                        struct profile *profile);
