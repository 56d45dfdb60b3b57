/* Steps from a frame to its caller, keeping track of the registers. */
#pragma once

#include "unwind/expression.h"
#include "unwind/unwind.h"

/* A register that was saved on the stack is read only when it is needed, and most never are. So a
 * register that is lost, or whose slot can't be read, stops the walk only if a later frame needs
 * it. */
struct walker {
    struct expression_inputs inputs;
    const struct arch *arch;
    struct memory *memory;
    uint64_t values[MOST_REGISTERS];
    uint64_t known;        /* a bit for each register whose value is in `values` */
    uint64_t saved;        /* a bit for each whose address is there instead */
    uint64_t address_mask; /* takes the signature off a return address */
    bool interrupted;
    bool sp_is_bound; /* it may really be higher; see frame_record.h */
    bool assumed;     /* some step was a guess, not proven by a rule and the memory */

    /* Why the last call failed. */
    enum unwind_end failure;
    uint64_t failure_address;
};

void walker_init(struct walker *walker, const struct arch *arch, const struct registers *registers,
                 struct memory *memory);

bool walker_register(struct walker *walker, uint64_t number, uint64_t *value);
bool walker_word(struct walker *walker, uint64_t address, uint64_t *value);

/* Moves to the caller, whose sp and pc are then known. After a failure the registers are useless.
 */
bool walker_step(struct walker *walker, const struct rule *rule);

/* Notes the failure, and returns false. */
bool walker_fail(struct walker *walker, enum unwind_end failure, uint64_t address);

static inline uint64_t walker_pc(const struct walker *walker)
{
    return walker->values[walker->arch->pc];
}

static inline uint64_t walker_sp(const struct walker *walker)
{
    return walker->values[walker->arch->sp];
}
