/* Cutting a stretch of time out of a profile, by its time log. */
#pragma once

#include "profile/profile.h"

/* Times count from the profile's start. All zeroes is the whole profile. */
struct stretch {
    int64_t since_ns;
    int64_t until_ns; /* 0 for the end */
    bool inverted;    /* all but that stretch */
};

static inline bool stretch_is_whole(struct stretch stretch)
{
    return !stretch.since_ns && !stretch.until_ns && !stretch.inverted;
}

/* The samples that were taken within the stretch, and their log. A stretch and its inverse add up
 * to the whole. `part` keeps the profile's `start_ns`, so times mean the same in both. It fails if
 * the profile has no times. Initialises `part`, also on failure. */
struct error *profile_cut(const struct profile *profile, struct stretch stretch,
                          struct profile *part) MUST_USE;

/* Moves the profile's start to its first run. */
void profile_start_at_first_run(struct profile *profile);

/* The error for a profile without a log; NULL if it has one. */
struct error *profile_check_times(const struct profile *profile) MUST_USE;

/* Adds notes on what the log lacks: that it is coarse or full, or covers only some samples. */
void profile_note_time_limits(struct profile *profile);
