/* Whether a file is still mapped where it was, at a small part of the cost of reading the maps.
 * A library that is unloaded leaves a hole that the next one often fills exactly. */
#pragma once

#include "process/maps.h"

struct maps_check {
    int fd;
    bool by_link; /* before Linux 6.11, only the path can be compared, not the inode */
};

void maps_check_init(struct maps_check *check);

/* Also to be called once the process has called exec; the check stays usable. */
void maps_check_deinit(struct maps_check *check);

/* `tid` is a live thread of the process. */
bool maps_check_holds(struct maps_check *check, pid_t tid, const struct mapping *mapping);
