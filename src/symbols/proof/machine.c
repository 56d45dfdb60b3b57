#include "symbols/proof/machine.h"

static const struct value unknown = {.kind = VALUE_UNKNOWN};

void machine_init(struct machine *machine, const struct arch *arch)
{
    *machine = (struct machine){.arch = arch};
    for (unsigned number = 0; number < arch->register_count; number++)
        machine->registers[number] = number == arch->pc ? unknown : value_sum(number, 0);
}

void machine_init_called(struct machine *machine, const struct arch *arch)
{
    const struct rule *called = arch->frameless_rule;
    const struct place *place = &called->places[0];
    struct value return_address = value_sum(arch->pc, 0);
    machine_init(machine, arch);
    if (place->kind == PLACE_IS_REGISTER)
        machine->registers[place->source] = return_address;
    else
        machine->slots[machine->slot_count++] = (struct slot){
            value_sum(arch->sp, called->cfa.offset + place->offset), .value = return_address};
}

static struct value add(const struct machine *machine, unsigned number, int32_t offset)
{
    struct value value = number == NO_REGISTER ? unknown : machine->registers[number];
    if (offset == 0)
        return value;
    if (value.kind != VALUE_SUM || __builtin_add_overflow(value.offset, offset, &value.offset))
        return unknown;
    return value;
}

static struct slot *slot_at(struct machine *machine, struct value address)
{
    for (unsigned i = 0; i < machine->slot_count; i++)
        if (value_equal(machine->slots[i].address, address))
            return &machine->slots[i];
    return NULL;
}

static struct value load(struct machine *machine, unsigned number, struct value address)
{
    const struct arch *arch = machine->arch;
    if (address.kind != VALUE_SUM)
        return unknown;
    struct slot *slot = slot_at(machine, address);
    if (!slot)
        return (struct value){VALUE_LOADED, address.base, address.offset};
    /* aarch64's compilers save some registers on some paths only, and restore them without a pop.
     * Where such a path meets the others, the slot no longer counts. */
    if (arch->link)
        slot->is_restored |=
            value_equal(slot->value, value_sum(number == arch->link ? arch->pc : number, 0));
    return slot->value;
}

/* Whether a store of that register may be what saves the caller's value. Where nothing is pushed,
 * it may be so for any value: a function that is jumped to saves again what this one has restored.
 */
static bool may_save(const struct arch *arch, unsigned number, struct value value)
{
    uint64_t callers = arch->preserved | REGISTER_BIT(arch->pc);
    if (arch->link && number != NO_REGISTER &&
        (callers | REGISTER_BIT(arch->link)) & REGISTER_BIT(number))
        return true;
    return value.kind == VALUE_SUM && value.offset == 0 && callers & REGISTER_BIT(value.base);
}

/* Only the words that a return may depend on are kept: the caller's registers, and what is pushed.
 * Sound code writes nothing else where it has saved a register. */
static bool store(struct machine *machine, unsigned number, struct value address)
{
    struct value sp = machine_sp(machine), value = add(machine, number, 0);
    if (value.kind == VALUE_SPENT)
        return false;
    if (address.kind != VALUE_SUM)
        return true;
    struct slot *slot = slot_at(machine, address);
    if (!slot) {
        if (!value_is_based_on(sp, address.base) ||
            (!may_save(machine->arch, number, value) && address.offset > sp.offset))
            return true;
        if (machine->slot_count == MOST_SLOTS)
            return false;
        slot = &machine->slots[machine->slot_count++];
    }
    *slot = (struct slot){address, .value = value};
    return true;
}

static void drop_popped_slots(struct machine *machine)
{
    struct value sp = machine_sp(machine);
    unsigned kept = 0;
    for (unsigned i = 0; i < machine->slot_count; i++) {
        struct value address = machine->slots[i].address;
        if (!value_is_based_on(sp, address.base) || address.offset >= sp.offset)
            machine->slots[kept++] = machine->slots[i];
    }
    machine->slot_count = kept;
}

/* What any move but a store gives its register. */
static struct value result_of(struct machine *machine, const struct move *move)
{
    struct value sum = add(machine, move->base, move->offset);
    switch (move->kind) {
    case MOVE_ADD:
        return sum;
    case MOVE_LOAD:
        return load(machine, move->number, sum);
    case MOVE_SET:
        return (struct value){VALUE_NUMBER, .offset = move->offset};
    default:
        if (sum.kind != VALUE_NUMBER)
            return unknown;
        return add(machine, move->number, move->kind == MOVE_INCREASE ? sum.offset : -sum.offset);
    }
}

bool machine_run(struct machine *machine, const struct instruction *instruction)
{
    const struct arch *arch = machine->arch;
    struct value sp_before = machine_sp(machine);
    for (unsigned i = 0; i < instruction->move_count; i++) {
        const struct move *move = &instruction->moves[i];
        if (move->kind != MOVE_STORE)
            machine->registers[move->number] = result_of(machine, move);
        else if (!store(machine, move->number, add(machine, move->base, move->offset)))
            return false;
    }

    uint64_t spoiled = instruction->spoiled;
    if (instruction->flow == FLOW_CALL)
        spoiled |=
            (REGISTER_BIT(arch->register_count) - 1) & ~(arch->preserved | REGISTER_BIT(arch->sp));
    for (; spoiled; spoiled &= spoiled - 1)
        machine->registers[__builtin_ctzll(spoiled)] = unknown;
    if (instruction->flow == FLOW_CALL && arch->link)
        machine->registers[arch->link].kind = VALUE_SPENT;
    if (sp_before.kind != VALUE_SUM || machine_sp(machine).offset > sp_before.offset)
        drop_popped_slots(machine);
    return true;
}

/* Any other slot with that value is a mere copy. Pushed registers lie above a frame's variables.
 * With a link register they may lie on either side, but are stored first. */
const struct slot *machine_saved(const struct machine *machine, unsigned number)
{
    const struct slot *found = NULL;
    for (const struct slot *slot = machine->slots; slot < machine->slots + machine->slot_count;
         slot++)
        if (value_equal(slot->value, value_sum(number, 0)) && !slot->is_restored &&
            (!found || (!machine->arch->link && slot->address.offset > found->address.offset)))
            found = slot;
    return found;
}

bool machine_has_frame_pointer(const struct machine *machine)
{
    const struct slot *saved = machine_saved(machine, machine->arch->fp);
    return saved && value_equal(saved->address, machine->registers[machine->arch->fp]);
}
