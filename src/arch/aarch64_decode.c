/* Decodes aarch64 as far as `struct instruction` asks. Where that is simpler, it calls more
 * registers spoiled than really are, which can only make a proof give up. */
#include "arch/aarch64.h"

static bool is_form(uint32_t word, uint32_t mask, uint32_t form)
{
    return (word & mask) == form;
}

/* The fields that name registers. The number 31 is sp in some places, and zero in all others. */

static unsigned target_of(uint32_t word)
{
    return bits_at(word, 0, 5);
}

static unsigned base_of(uint32_t word)
{
    return bits_at(word, 5, 5);
}

static unsigned partner_of(uint32_t word)
{
    return bits_at(word, 10, 5);
}

static unsigned operand_of(uint32_t word)
{
    return bits_at(word, 16, 5);
}

static unsigned unless_zero(unsigned number)
{
    return number < SP ? number : NO_REGISTER;
}

static void spoil(struct instruction *instruction, unsigned number)
{
    if (number < SP)
        instruction->spoiled |= REGISTER_BIT(number);
}

/* Memory. */

enum { POST_INDEXED = 1, PRE_INDEXED = 3 };

/* Of one or two registers, at a constant distance from the base. */
struct access {
    unsigned count, indexing;
    int32_t size, offset;
    bool loads, is_vector;
};

static bool read_access(uint32_t word, struct access *access)
{
    unsigned width = bits_at(word, 30, 2);
    *access = (struct access){1, .loads = bits_at(word, 22, 1), .is_vector = bits_at(word, 26, 1)};
    if (is_form(word, 0x3a000000, 0x28000000)) {
        bool stores_tag = width == 1 && !access->is_vector && !access->loads;
        access->count = 2;
        access->size = stores_tag ? 16 : 4 << (access->is_vector ? width : width / 2);
        access->indexing = bits_at(word, 23, 2);
        access->offset = (int32_t)signed_bits_at(word, 15, 7) * access->size;
        return true;
    }
    bool is_special = bits_at(word, 23, 1); /* 128 bits, extending the sign, or a prefetch */
    access->size = is_special && access->is_vector ? 16 : 1 << width;
    if (is_special && !access->is_vector) {
        access->loads = true;
        access->count = width != 3;
    }
    if (is_form(word, 0x3b000000, 0x39000000)) {
        access->offset = (int32_t)bits_at(word, 10, 12) * access->size;
        return true;
    }
    access->indexing = bits_at(word, 10, 2);
    access->offset = (int32_t)signed_bits_at(word, 12, 9);
    return is_form(word, 0x3b200000, 0x38000000);
}

static void describe_access(uint32_t word, const struct access *access,
                            struct instruction *instruction)
{
    unsigned base = base_of(word), numbers[] = {target_of(word), partner_of(word)};
    bool moves_base = access->indexing == PRE_INDEXED || access->indexing == POST_INDEXED;
    if (access->indexing == PRE_INDEXED)
        instruction_add_move(instruction, MOVE_ADD, base, base, access->offset);
    for (unsigned turn = 0; turn < access->count && !access->is_vector; turn++) {
        /* A load into the base comes last. */
        unsigned i = numbers[0] == base ? access->count - 1 - turn : turn;
        int32_t offset = (moves_base ? 0 : access->offset) + (int32_t)i * access->size;
        if (access->size == 8 && !access->loads)
            instruction_add_move(instruction, MOVE_STORE, unless_zero(numbers[i]), base, offset);
        else if (access->size == 8 && numbers[i] != SP)
            instruction_add_move(instruction, MOVE_LOAD, numbers[i], base, offset);
        else if (access->loads)
            spoil(instruction, numbers[i]);
    }
    if (access->indexing == POST_INDEXED)
        instruction_add_move(instruction, MOVE_ADD, base, base, access->offset);
}

static void describe_memory_use(uint32_t word, struct instruction *instruction)
{
    struct access access;
    if (read_access(word, &access)) {
        describe_access(word, &access, instruction);
    } else if (is_form(word, 0x3b200c00, 0x38200800)) { /* indexed by a register */
        if (access.loads && access.count && !access.is_vector)
            spoil(instruction, target_of(word));
    } else if (is_form(word, 0x3b000000, 0x18000000) || is_form(word, 0x3b200c00, 0x38200000)) {
        if (!access.is_vector) /* a literal, or an atomic operation */
            spoil(instruction, target_of(word));
    } else if (is_form(word, 0xbe000000, 0x0c000000)) { /* structures of vectors */
        instruction->spoiled = bits_at(word, 23, 1) ? REGISTER_BIT(base_of(word)) : 0;
    } else if (is_form(word, 0x3f000000, 0x08000000)) { /* exclusive, ordered, or a swap */
        if (access.loads) {
            spoil(instruction, target_of(word));
            spoil(instruction, partner_of(word));
        }
        spoil(instruction, operand_of(word));
        if (is_form(word, 0x80a00000, 0x00200000)) /* casp */
            spoil(instruction, operand_of(word) + 1);
    } else {
        instruction->spoiled = REGISTER_BIT(base_of(word));
        spoil(instruction, target_of(word));
        spoil(instruction, operand_of(word));
    }
}

/* Arithmetic. */

static bool may_write_sp(uint32_t word)
{
    return is_form(word, 0x3f000000, 0x11000000) || /* add and sub, of a constant */
           is_form(word, 0x3fe00000, 0x0b200000) || /* of an extended register */
           is_form(word, 0xffa0f000, 0x04205000) || /* of a vector's length */
           is_form(word, 0xffe0fc00, 0x9ac01000) || /* irg */
           (is_form(word, 0x1f800000, 0x12000000) && bits_at(word, 29, 2) != 3); /* and, or, eor */
}

static void describe_arithmetic(uint32_t word, uint64_t address, struct instruction *instruction)
{
    unsigned target = target_of(word);
    bool subtracts = bits_at(word, 30, 1);
    if (is_form(word, 0xbf800000, 0x91000000)) { /* add or sub xD,xN,#N */
        int32_t amount = (int32_t)(bits_at(word, 10, 12) << 12 * bits_at(word, 22, 1));
        instruction_add_move(instruction, MOVE_ADD, target, base_of(word),
                             subtracts ? -amount : amount);
    } else if (is_form(word, 0xbfe0ffff, 0x8b2063ff)) { /* add or sub sp,sp,xM */
        instruction_add_move(instruction, subtracts ? MOVE_DECREASE : MOVE_INCREASE, SP,
                             unless_zero(operand_of(word)), 0);
    } else if (target == SP) {
        instruction->spoiled = may_write_sp(word) ? REGISTER_BIT(SP) : 0;
    } else if (is_form(word, 0xffe0ffe0, 0xaa0003e0)) { /* mov xD,xM */
        instruction_add_move(instruction, MOVE_ADD, target, unless_zero(operand_of(word)), 0);
    } else if (is_form(word, 0xffe00000, 0xd2800000)) { /* mov xD,#N */
        instruction_add_move(instruction, MOVE_SET, target, NO_REGISTER,
                             (int32_t)bits_at(word, 5, 16));
    } else {
        spoil(instruction, target);
    }
    if (is_form(word, 0x9f000000, 0x10000000)) /* adr */
        instruction->reference =
            address + (uint64_t)(signed_bits_at(word, 5, 19) * 4 + bits_at(word, 29, 2));
}

/* Conversions, fmov, smov and umov. */
static bool leaves_vector_unit(uint32_t word)
{
    if (is_form(word, 0x5f200000, 0x1e000000) || is_form(word, 0x5f20fc00, 0x1e200000)) {
        unsigned operation = bits_at(word, 16, 3);
        return operation != 2 && operation != 3 && operation != 7;
    }
    return is_form(word, 0xbfe0ec00, 0x0e002c00);
}

/* Where it goes. */

static void describe_flow(uint32_t word, uint64_t address, struct instruction *instruction)
{
    int64_t distance = 0;
    if (is_form(word, 0x7c000000, 0x14000000)) {
        instruction->flow = is_direct_call(word) ? FLOW_CALL : FLOW_JUMP;
        distance = signed_bits_at(word, 0, 26);
    } else if (is_form(word, 0xff000000, 0x54000000) || is_form(word, 0x7c000000, 0x34000000)) {
        instruction->flow = FLOW_BRANCH;
        distance = signed_bits_at(word, 5, is_form(word, 0x7e000000, 0x36000000) ? 14 : 19);
    } else if (is_return(word)) {
        instruction->flow = FLOW_RETURN;
        instruction_add_move(instruction, MOVE_ADD, PC, LR, 0);
        return;
    } else {
        instruction->flow = is_call(word) ? FLOW_CALL : FLOW_JUMP;
        return;
    }
    instruction->target = address + (uint64_t)distance * INSTRUCTION_SIZE;
}

/* The hints that sign the link register leave it the same address. */
static void describe_system_use(uint32_t word, struct instruction *instruction)
{
    if (word == NOP)
        instruction->flow = FLOW_PADDING;
    else if (is_form(word, 0xffe0001f, SVC))
        spoil(instruction, X0);
    else if (!bits_at(word, 24, 1)) /* brk and its kin */
        instruction->flow = FLOW_TRAP;
    else if (is_form(word, 0xfffff01f, NOP))
        instruction->spoiled = REGISTER_BIT(X16) | REGISTER_BIT(X17);
    else if (bits_at(word, 21, 1)) /* mrs */
        spoil(instruction, target_of(word));
}

bool aarch64_decode(struct str code, uint64_t address, struct instruction *instruction)
{
    uint32_t word;
    if (code.size < sizeof word || address % sizeof word)
        return false;
    memcpy(&word, code.data, sizeof word);
    *instruction = (struct instruction){.flow = FLOW_NEXT, .size = sizeof word};

    if (is_form(word, 0xffff0000, 0)) /* udf */
        instruction->flow = FLOW_TRAP;
    else if (is_form(word, 0xfe000000, 0xd4000000))
        describe_system_use(word, instruction);
    else if (is_form(word, 0x1c000000, 0x14000000))
        describe_flow(word, address, instruction);
    else if (is_form(word, 0x0a000000, 0x08000000))
        describe_memory_use(word, instruction);
    else if (is_form(word, 0x0e000000, 0x0e000000))
        spoil(instruction, leaves_vector_unit(word) ? target_of(word) : NO_REGISTER);
    else if (is_form(word, 0x1a000000, 0x02000000) || is_form(word, 0x1e000000, 0))
        return false; /* not allotted, or for matrices */
    else
        describe_arithmetic(word, address, instruction);
    return true;
}
