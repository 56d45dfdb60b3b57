/* How to get from a frame to its caller's, at one instruction. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct expression; /* a DWARF expression, from an unwind table */

enum place_kind {
    PLACE_AT_CFA,        /* in memory, at the frame's base plus `offset` */
    PLACE_IS_REGISTER,   /* the value of register `source`, plus `offset` */
    PLACE_AT_EXPRESSION, /* in memory, at the address that `expression` gives */
    PLACE_IS_EXPRESSION,
};

/* Where one of the caller's registers is. */
struct place {
    uint8_t number;
    uint8_t kind; /* an `enum place_kind` */
    uint8_t source;
    int32_t offset;
    const struct expression *expression;
};

enum rule_kind {
    RULE_NONE,     /* the code has no unwind information */
    RULE_DEAD_END, /* it has none, and the caller must not be guessed either */
    RULE_CALLER,
    RULE_SIGNAL,       /* the "caller" is what a signal interrupted */
    RULE_GO,           /* part of a `struct go_rule`, which says the rest */
    RULE_ROOT,         /* there is no caller */
    RULE_ROOT_UNCALLED /* a root whose address was planted as a return address, with no call */
};

/* A register that has no place keeps its value if it is callee-saved, and is otherwise lost. The
 * caller's stack pointer is the frame's base, unless it has a place. */
struct rule {
    enum rule_kind kind;
    struct place cfa; /* the canonical frame address, or base */
    const struct place *places;
    size_t place_count;
};
