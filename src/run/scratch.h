/* The temporary folder into which the extension saves. It does so only as PHP ends, when it is too
 * late to go elsewhere, so the place is chosen with care. */
#pragma once

#include "base/error.h"

/* Makes the folder in $TMPDIR if that has plenty of room, and else in the usual place that has
 * most. It warns if $TMPDIR can't be written at all. The caller frees `*folder`, an absolute path.
 */
struct error *scratch_make(struct warnings *warnings, char **folder) MUST_USE;

/* Returns 0 if a small file can be written in the folder now, and else an errno value. */
int scratch_probe(const char *folder);

/* Removes the folder with all that is in it. */
void scratch_remove(const char *folder);
