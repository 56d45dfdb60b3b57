/* The mappings are checked a little after a thread's stack is copied. If libraries keep taking
 * turns at one address, that can be long enough for the expected one to come back. Loading it takes
 * page faults, so frames at such an address count only if the thread has had none meanwhile. */
#pragma once

#include "process/maps.h"
#include "process/probe.h"
#include "unwind/unwind.h"

/* One for each thread. Start with zeroes. */
struct swap_watch {
    uint64_t start, end; /* of the mapping that was last found replaced */
    int64_t replaced_ns;
    bool is_repeated, is_armed;
    uint64_t faults;
};

void swap_watch_note(struct swap_watch *watch, const struct mapping *replaced);

/* Call it before the copy. */
void swap_watch_arm(struct swap_watch *watch, const struct probe *probe);

/* How many of the first `count` frames are certain. Call it after the check of the mappings. */
size_t swap_watch_count_certain(const struct swap_watch *watch, const struct probe *probe,
                                const struct native_stack *stack, size_t count);
