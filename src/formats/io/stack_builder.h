/* Adding the stacks of a file to a profile, within the limits on depth and number. */
#pragma once

#include "profile/profile.h"

#define UNKNOWN_FUNCTION STR("??")

/* Adds a sample of the stack, given root first. An empty stack is one unknown function. */
struct error *add_stack(struct profile *profile, const function_chain *stack, uint32_t label_set,
                        const int64_t *values) MUST_USE;

/* Adds a frame to a stack that is being read, unless that makes it too deep. */
struct error *push_frame(function_chain *stack, uint32_t function) MUST_USE;

/* "[libc.so.6]": all that is known of a function without a symbol. Without a module, "??". */
uint32_t function_in_module(struct profile *profile, struct str module);
