/* Adding the stacks of a file to a profile, within the limits on depth and number. */
#pragma once

#include "profile/profile.h"

#define UNKNOWN_FUNCTION STR("??")

/* Values are whole numbers, so counts with fractions are kept in this metric. Its own name keeps
 * them from being added to plain counts. */
#define METRIC_MILLIONTHS STR("millionths")
#define MILLIONTHS_NOTE STR("the file's counts have fractions, so they are given in millionths")

/* Adds a sample of the stack, which is given root first. An empty stack counts as a single unknown
 * function. */
struct error *add_stack(struct profile *profile, const function_chain *stack, uint32_t label_set,
                        const int64_t *values) MUST_USE;

/* The same, for a stack of locations. `sample` gives the labels and the state. */
struct error *add_located_stack(struct profile *profile, const location_chain *stack,
                                struct sample sample, const int64_t *values) MUST_USE;

/* Adds a frame to a stack that is being read, unless that makes it too deep. */
struct error *push_frame(function_chain *stack, uint32_t function) MUST_USE;

/* The function that stands for code without a symbol. It is named after its module, as in
 * "[libc.so.6]", or "??" if the module is unknown too. */
uint32_t function_in_module(struct profile *profile, uint32_t module);
