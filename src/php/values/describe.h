/* Turns a frame's arguments and variables into what a dump shows of them. */
#pragma once

#include "php/php.h"
#include "php/values/secrets.h"

struct describer {
    const struct value_reader *reader;
    const struct php_options *options;
    const struct secrets *secrets; /* of the whole stack */
    struct arena *arena;           /* for the results */
};

/* NULL if there is no sound frame at `address`. */
const struct php_frame_values *describe_frame(const struct describer *describer, uint64_t address);
