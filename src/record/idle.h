#pragma once

#include "inspect/sighting.h"

/* Whether a named sighting is of a thread that waits for work, as against one that is held up in
 * its work by a lock, a disk or a peer. PHP in a request is never idle. */
bool sighting_is_idle(const struct sighting *sighting);
