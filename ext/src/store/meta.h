/* The JSON file that is saved beside a run, and says which request it was. */
#pragma once

#include "profile/profile.h"

/* Appends the start of the object: the request's method, path, host and script, where known. Call
 * before the program runs, since it can change them. */
void meta_begin(struct buffer *json);

/* Appends the rest: when the run began, how long it took, and its sampling interval if any. */
void meta_finish(struct buffer *json, const struct profile *profile);
