/* How much of a recording was running, waiting or idle. */
#pragma once

#include "profile/profile.h"

/* Numbers of samples. The idle ones are among the waiting. */
struct activity_counts {
    int64_t running, waiting, idle;
    int64_t unknown; /* neither running nor waiting, as far as the profile says */
};

/* All zeroes for a profile without METRIC_SAMPLES. It must have passed `profile_check_range`. */
struct activity_counts profile_activity(const struct profile *profile);

/* For each function, how many running samples pass through it. `tree` must have METRIC_SAMPLES.
 * Release the result with free(). */
int64_t *tree_running_samples(const struct profile *tree);
