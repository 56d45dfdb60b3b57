/* Caps the rate of saving, and counts what is skipped. Times are on any steady clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Start with `{.most_a_minute = …}`. That many may also come at once. */
struct quota {
    unsigned most_a_minute;
    uint64_t skipped;

    /* Private. */
    int64_t full_ns; /* when all of it is available again */
    int64_t next_warning_ns;
    uint64_t skips_told;
};

/* Whether one more may be saved. If not, or without `has_room`, it counts as skipped. */
bool quota_take(struct quota *quota, int64_t now_ns, bool has_room);

/* Warns of new skips, at most once a minute. */
void quota_warn(struct quota *quota, int64_t now_ns, struct warnings *warnings);
