#include "unwind/expression.h"

#include <dwarf.h>

enum { MOST_VALUES = 32, MOST_STEPS = 1000, BRANCH_SIZE = 3 };

/* For a whole stack. A table can make up a million frames, each with many expressions. */
enum { MOST_STEPS_IN_ALL = 1 << 22 };

struct machine {
    uint64_t values[MOST_VALUES];
    size_t depth;
    bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth == MOST_VALUES)
        machine->failed = true;
    else
        machine->values[machine->depth++] = value;
}

static uint64_t value_at_depth(struct machine *machine, uint64_t depth)
{
    if (depth < machine->depth)
        return machine->values[machine->depth - 1 - depth];
    machine->failed = true;
    return 0;
}

static uint64_t pop(struct machine *machine)
{
    uint64_t value = value_at_depth(machine, 0);
    machine->depth -= machine->depth > 0;
    return value;
}

static uint64_t combine(struct machine *machine, uint8_t atom)
{
    uint64_t b = pop(machine), a = pop(machine);
    switch (atom) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)a >> (b < 64 ? b : 63));
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return (int64_t)a < (int64_t)b;
    case DW_OP_le:
        return (int64_t)a <= (int64_t)b;
    case DW_OP_gt:
        return (int64_t)a > (int64_t)b;
    case DW_OP_ge:
        return (int64_t)a >= (int64_t)b;
    default:
        machine->failed = true;
        return 0;
    }
}

static uint64_t from_register(struct machine *machine, struct expression_inputs *inputs,
                              uint64_t number)
{
    uint64_t value = 0;
    machine->failed |= !inputs->get_register(inputs, number, &value);
    return value;
}

static uint64_t dereference(struct machine *machine, struct expression_inputs *inputs,
                            uint64_t size)
{
    uint64_t address = pop(machine), value = 0;
    machine->failed = machine->failed || !inputs->get_word(inputs, address, &value);
    return size < sizeof value ? value & ((UINT64_C(1) << 8 * size) - 1) : value;
}

/* The value that an operation leaves on top, having taken its operands off. */
static uint64_t compute(struct machine *machine, const Dwarf_Op *operation, uint64_t cfa,
                        struct expression_inputs *inputs)
{
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return operation->atom - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts:
        return operation->number;
    case DW_OP_call_frame_cfa:
        return cfa;
    case DW_OP_breg0 ... DW_OP_breg31:
        return from_register(machine, inputs, operation->atom - DW_OP_breg0) + operation->number;
    case DW_OP_bregx:
        return from_register(machine, inputs, operation->number) + operation->number2;
    case DW_OP_deref:
        return dereference(machine, inputs, sizeof(uint64_t));
    case DW_OP_deref_size:
        return dereference(machine, inputs, operation->number);
    case DW_OP_dup:
        return value_at_depth(machine, 0);
    case DW_OP_over:
        return value_at_depth(machine, 1);
    case DW_OP_pick:
        return value_at_depth(machine, operation->number);
    case DW_OP_swap: {
        uint64_t top = pop(machine), second = pop(machine);
        push(machine, top);
        return second;
    }
    case DW_OP_plus_uconst:
        return pop(machine) + operation->number;
    case DW_OP_neg:
        return -pop(machine);
    case DW_OP_not:
        return ~pop(machine);
    default:
        return combine(machine, operation->atom);
    }
}

/* The index of the operation that a branch leads to. Its distance is in bytes. A target past the
 * last operation ends the expression. */
static size_t branch_target(const struct expression *expression, const Dwarf_Op *branch)
{
    uint64_t offset = branch->offset + BRANCH_SIZE + (uint64_t)(int16_t)branch->number;
    size_t index = 0;
    while (index < expression->count && expression->operations[index].offset != offset)
        index++;
    return index;
}

bool expression_evaluate(const struct expression *expression, uint64_t cfa,
                         struct expression_inputs *inputs, uint64_t *result)
{
    struct machine machine = {0};
    for (size_t next = 0, steps = 0; next < expression->count && !machine.failed; steps++) {
        const Dwarf_Op *operation = &expression->operations[next++];
        if (steps == MOST_STEPS || ++inputs->steps > MOST_STEPS_IN_ALL)
            return false;
        if (operation->atom == DW_OP_skip || operation->atom == DW_OP_bra) {
            if (operation->atom == DW_OP_skip || pop(&machine))
                next = branch_target(expression, operation);
        } else if (operation->atom == DW_OP_drop) {
            pop(&machine);
        } else if (operation->atom != DW_OP_nop) {
            push(&machine, compute(&machine, operation, cfa, inputs));
        }
    }
    *result = pop(&machine);
    return !machine.failed;
}
