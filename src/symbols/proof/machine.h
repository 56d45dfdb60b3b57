/* Registers and stack words along one path through some code, in terms of those at its start. */
#pragma once

#include "arch/arch.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_SUM,    /* what register `base` held at the start, plus `offset` */
    VALUE_LOADED, /* the word that was in memory at that address */
    VALUE_NUMBER, /* `offset` itself */
    VALUE_SPENT,  /* what a call has left in the link register */
};

struct value {
    uint8_t kind, base;
    int32_t offset;
};

enum { MOST_SLOTS = 32 };

struct machine {
    const struct arch *arch;
    struct value registers[MOST_REGISTERS];
    struct slot {
        struct value address, value;
        bool is_restored; /* the register that was saved here has its value back */
    } slots[MOST_SLOTS];  /* the stack words that the path has written */
    unsigned slot_count;
};

static inline struct value value_sum(unsigned base, int32_t offset)
{
    return (struct value){VALUE_SUM, (uint8_t)base, offset};
}

static inline bool value_equal(struct value a, struct value b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

static inline bool value_is_based_on(struct value value, unsigned base)
{
    return value.kind == VALUE_SUM && value.base == base;
}

static inline struct value machine_sp(const struct machine *machine)
{
    return machine->registers[machine->arch->sp];
}

/* For a path that starts anywhere. */
void machine_init(struct machine *machine, const struct arch *arch);

/* For one that starts at a function's entry. The start's pc stands for the return address. */
void machine_init_called(struct machine *machine, const struct arch *arch);

/* A call is taken to return, and to keep what the ABI says that it must. Fails if there are too
 * many stack words to keep track of, or if the path has run on into another function's prologue. */
bool machine_run(struct machine *machine, const struct instruction *instruction);

/* The slot that saves what that register held at the start, or NULL. */
const struct slot *machine_saved(const struct machine *machine, unsigned number);

/* Whether the path has saved the frame pointer, and pointed it at that slot. */
bool machine_has_frame_pointer(const struct machine *machine);
