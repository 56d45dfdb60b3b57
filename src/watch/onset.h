/* A quick look at the ring's end, which spares most searches of all of it for young stalls. */
#pragma once

#include "profile/profile.h"

/* Whether some thread has spent the time from `since_ns` to `now_ns` in one request or one wait,
 * or in a call that it wasn't in all the time since `usual_since_ns`, which is earlier. */
bool onset_is_possible(const struct profile *ring, int64_t usual_since_ns, int64_t since_ns,
                       int64_t now_ns);
