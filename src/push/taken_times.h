/* Of profiles with the same labels and millisecond, Pyroscope accepts all and keeps one. So each
 * profile that is sent takes a millisecond of its own. `taken` starts as all zeroes. */
#pragma once

#include "base/hash.h"

/* Takes the first free millisecond from that of `wanted_ns` on, and returns the time so moved. */
int64_t taken_times_take(struct id_map *taken, int64_t wanted_ns);

/* The latest taken times are left in an extended attribute of a folder, for the next command that
 * empties it. Where the folder can't hold one, these do nothing. */
void taken_times_load(struct id_map *taken, int folder);
void taken_times_save(const struct id_map *taken, int folder);
