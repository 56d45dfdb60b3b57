/* Changing a metric's unit after its values were added up in a finer one. */
#pragma once

#include "profile/profile.h"

/* Turns a metric's nanoseconds into microseconds. What rounding takes from one row goes to the
 * next, so that the total stays right however short the calls are. */
static inline void rescale_to_microseconds(struct profile *profile, size_t metric)
{
    int64_t carry = 0;
    for (size_t i = metric; i < profile->values.count; i += profile->metric_count) {
        int64_t *value = &profile->values.items[i];
        carry += *value % 1000;
        int64_t extra = (carry >= 500) - (carry < -500);
        carry -= extra * 1000;
        *value = *value / 1000 + extra;
    }
    profile->metrics[metric].unit = UNIT_MICROSECONDS;
}
