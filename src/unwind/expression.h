/* The DWARF expressions that unwind tables use for PLT stubs, signal frames and realigned stacks.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "symbols/unwind_rules.h"

/* Where an expression gets its values. A function that can't get one returns false, and records the
 * reason itself. */
struct expression_inputs {
    bool (*get_register)(struct expression_inputs *inputs, uint64_t number, uint64_t *value);
    bool (*get_word)(struct expression_inputs *inputs, uint64_t address, uint64_t *value);
    size_t steps; /* taken so far, by all expressions with these inputs */
};

/* Fails when an input does, and on an expression that is malformed, unknown or endless. */
bool expression_evaluate(const struct expression *expression, uint64_t cfa,
                         struct expression_inputs *inputs, uint64_t *result);
