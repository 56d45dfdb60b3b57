/* For readers of files that give their samples' times, in any order, but no lengths. */
#pragma once

#include "profile/profile.h"

struct time_stamp {
    int64_t time_ns; /* since the epoch, or with no date, since any one moment; never negative */
    uint32_t thread; /* in the profile's log */
    uint32_t sample;
    uint32_t count; /* of samples in a row, a period apart */
};

/* All zeroes is empty; release it with `vector_deinit`. */
typedef VECTOR(struct time_stamp) time_stamp_list;

/* The profile's sample for a stack that `add_stack` or `add_located_stack` has added. */
uint32_t sample_of_stack(struct profile *profile, const function_chain *stack, uint32_t label_set);
uint32_t sample_of_located_stack(struct profile *profile, const location_chain *stack,
                                 struct sample sample);

/* Fills the profile's time log. Its start becomes the first stamp, unless it is earlier already.
 * Without a period, a sample lasts as long as the usual gap between a thread's stamps. */
void time_stamps_log(time_stamp_list *stamps, struct profile *profile);
