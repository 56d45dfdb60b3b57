#include "unwind/walker.h"

bool walker_fail(struct walker *walker, enum unwind_end failure, uint64_t address)
{
    walker->failure = failure;
    walker->failure_address = address;
    return false;
}

bool walker_word(struct walker *walker, uint64_t address, uint64_t *value)
{
    return memory_read(walker->memory, address, sizeof *value, value) ||
           walker_fail(walker, UNWIND_NEEDS_MEMORY, address);
}

static bool load_register(struct walker *walker, uint64_t number, uint64_t *value)
{
    if (number >= walker->arch->register_count)
        return walker_fail(walker, UNWIND_NO_RULE, 0);
    if (!(walker->saved & REGISTER_BIT(number)))
        return walker_fail(walker, UNWIND_NEEDS_REGISTER, 0);
    if (!walker_word(walker, walker->values[number], value))
        return false;
    walker->values[number] = *value;
    walker->known |= REGISTER_BIT(number);
    walker->saved &= ~REGISTER_BIT(number);
    return true;
}

inline bool walker_register(struct walker *walker, uint64_t number, uint64_t *value)
{
    if (number >= MOST_REGISTERS || !(walker->known & REGISTER_BIT(number)))
        return load_register(walker, number, value);
    *value = walker->values[number];
    return true;
}

static bool input_register(struct expression_inputs *inputs, uint64_t number, uint64_t *value)
{
    return walker_register(container_of(inputs, struct walker, inputs), number, value);
}

static bool input_word(struct expression_inputs *inputs, uint64_t address, uint64_t *value)
{
    return walker_word(container_of(inputs, struct walker, inputs), address, value);
}

void walker_init(struct walker *walker, const struct arch *arch, const struct registers *registers,
                 struct memory *memory)
{
    *walker = (struct walker){
        .inputs = {.get_register = input_register, .get_word = input_word},
        .arch = arch,
        .memory = memory,
        .known = registers->known,
        .address_mask = UINT64_MAX,
        .interrupted = true,
    };
    if (arch->signature_mask)
        walker->address_mask = ~(registers->signature_mask ?: arch->signature_mask());
    memcpy(walker->values, registers->values, sizeof walker->values);
}

/* The place's value, or its address if it is in memory. */
static inline bool evaluate(struct walker *walker, const struct place *place, uint64_t cfa,
                            uint64_t *result)
{
    uint64_t base = cfa;
    if (place->expression) {
        walker_fail(walker, UNWIND_NO_RULE, 0); /* unless an input gives a better reason */
        return expression_evaluate(place->expression, cfa, &walker->inputs, result);
    }
    if (place->kind == PLACE_IS_REGISTER && !walker_register(walker, place->source, &base))
        return false;
    *result = base + (uint64_t)place->offset;
    return true;
}

/* In an epilogue the tables still point to the slots of registers that are already popped. A perf
 * sample has no bytes below sp, but then the register itself holds the value. */
static bool was_popped(struct walker *walker, unsigned number, uint64_t slot)
{
    uint64_t value;
    if (slot >= walker_sp(walker) ||
        !(walker->known & walker->arch->preserved & REGISTER_BIT(number)) ||
        memory_read(walker->memory, slot, sizeof value, &value))
        return false;
    walker->assumed = true;
    return true;
}

bool walker_step(struct walker *walker, const struct rule *rule)
{
    const struct arch *arch = walker->arch;
    uint64_t cfa, results[MOST_REGISTERS];
    if (!evaluate(walker, &rule->cfa, 0, &cfa))
        return false;

    /* Every place is defined by this frame's registers, so find them all before changing any. */
    uint64_t known = REGISTER_BIT(arch->sp), saved = 0, kept = arch->preserved;
    results[arch->sp] = cfa;
    for (const struct place *place = rule->places; place < rule->places + rule->place_count;
         place++) {
        unsigned number = place->number;
        bool in_memory = place->kind == PLACE_AT_CFA || place->kind == PLACE_AT_EXPRESSION;
        if (!evaluate(walker, place, cfa, &results[number])) {
            if (number == arch->pc || number == arch->sp)
                return false;
        } else if (!in_memory) {
            known |= REGISTER_BIT(number);
        } else if (walker->interrupted && was_popped(walker, number, results[number])) {
            continue;
        } else {
            saved |= REGISTER_BIT(number);
        }
        kept &= ~REGISTER_BIT(number);
    }

    uint64_t sp = walker_sp(walker), caller_sp, caller_pc;
    for (uint64_t changed = known | saved; changed; changed &= changed - 1)
        walker->values[__builtin_ctzll(changed)] = results[__builtin_ctzll(changed)];
    walker->known = (walker->known & kept) | (known & ~saved);
    walker->saved = (walker->saved & kept) | saved;
    if (!walker_register(walker, arch->sp, &caller_sp) ||
        !walker_register(walker, arch->pc, &caller_pc))
        return false;
    walker->values[arch->pc] &= walker->address_mask;
    walker->sp_is_bound = arch->link && rule == arch->frame_pointer_rule;

    /* A caller's sp must be higher, with two exceptions: a signal handler may run on a stack of its
     * own, and the innermost function may have its return address in a register, and no frame. */
    bool advanced = caller_sp > sp || (caller_sp == sp && walker->interrupted);
    walker->interrupted = rule->kind == RULE_SIGNAL;
    return advanced || rule->kind == RULE_SIGNAL || walker_fail(walker, UNWIND_CORRUPT, caller_sp);
}
