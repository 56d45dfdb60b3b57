/* What one machine instruction does to the flow of control and to whole registers. That is all that
 * is needed to follow code that has no unwind tables. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum flow {
    FLOW_NEXT,
    FLOW_PADDING, /* does nothing, and may only fill the space between functions */
    FLOW_BRANCH,  /* to `target`, or to the next instruction */
    FLOW_JUMP,    /* to `target` */
    FLOW_CALL,    /* of `target`; what the callee does is not among the effects */
    FLOW_RETURN,  /* to the address that the moves leave in pc */
    FLOW_TRAP,    /* goes nowhere */
};

enum move_kind {
    MOVE_ADD,   /* number = base + offset */
    MOVE_LOAD,  /* number = the word at base + offset */
    MOVE_STORE, /* the word at base + offset = number */
    /* For frames that are too large for an instruction's constant. */
    MOVE_SET,      /* number = offset */
    MOVE_INCREASE, /* number += base */
    MOVE_DECREASE, /* number -= base */
};

/* In place of a register's number: a value that can't be told. */
enum { NO_REGISTER = UINT8_MAX };

/* Registers go by their DWARF numbers. */
struct move {
    uint8_t kind; /* an `enum move_kind` */
    uint8_t number, base;
    int32_t offset;
};

struct instruction {
    enum flow flow;
    unsigned size;
    uint64_t target;    /* 0 if it comes from a register or from memory */
    uint64_t reference; /* an address that it takes, perhaps of a function; or 0 */

    /* Its effects: first the moves, in order. Then each register in `spoiled` has some other value.
     * Writes to memory that aren't moves are left out. */
    struct move moves[3];
    unsigned move_count;
    uint64_t spoiled;
};

static inline void instruction_add_move(struct instruction *instruction, enum move_kind kind,
                                        unsigned number, unsigned base, int32_t offset)
{
    instruction->moves[instruction->move_count++] =
        (struct move){(uint8_t)kind, (uint8_t)number, (uint8_t)base, offset};
}
