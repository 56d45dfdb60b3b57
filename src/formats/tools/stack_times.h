/* When a text's stacks were taken. They are kept until its end, since they may be out of order, and
 * only all of them together show how long one stands for. */
#pragma once

#include "profile/profile.h"

struct timed_stack {
    int64_t time_ns;
    int64_t request_start_ns; /* with `uri`, it tells one request from the next; 0 if unknown */
    uint32_t sample, thread;
    uint32_t uri; /* an id in `uris`, or NO_ID */
};

/* All zeroes is empty. */
struct stack_times {
    bool has_wall_clock;  /* times count from the epoch, and not from the machine's start */
    bool is_request_each; /* no two stacks are of the same request */
    int64_t length_ns;    /* of a stack; 0 to use the profile's period, or the usual gap */
    struct string_table uris;

    /* Private. */
    VECTOR(struct timed_stack) stacks;
    bool has_too_many;
};

void stack_times_deinit(struct stack_times *times);

void stack_times_add(struct stack_times *times, struct timed_stack stack);

/* Gives the profile its start, its duration and its time log. */
void stack_times_apply(struct stack_times *times, struct profile *profile);
