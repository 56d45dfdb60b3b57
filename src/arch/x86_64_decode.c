/* Decodes x86-64 as far as `struct instruction` asks. Where that is simpler, it calls more
 * registers spoiled than really are, which can only make a proof give up. */
#include "arch/x86_64_decode.h"

#include "arch/registers.h"
#include "arch/x86_64_fields.h"

/* All that string instructions, division, system calls and the like write without naming them. */
static const uint64_t implied = REGISTER_BIT(RAX) | REGISTER_BIT(RCX) | REGISTER_BIT(RDX) |
                                REGISTER_BIT(RSI) | REGISTER_BIT(RDI) | REGISTER_BIT(11);

/* What it writes. */

/* Corrects `writes` for the opcodes that stand for several instructions, and for the later maps. */
static char writes_of(const struct fields *fields)
{
    unsigned opcode = fields->opcode;
    switch (opcode) {
    case 0x80 ... 0x83:
        if (fields->operation == 7) /* cmp */
            return '-';
        break;
    case 0xf6 ... 0xf7: /* only not and neg write their operand */
        if (fields->operation / 2 != 1)
            return fields->operation < 2 ? '-' : 'i';
        break;
    case 0xff:
        return fields->operation < 2 ? 'm' : '-';
    case MAP_0F | 0x1e: /* rdssp, among hints */
        return fields->operation == 1 ? 'm' : '-';
    case MAP_0F | 0x7e:
        return fields->repeat == 0xf3 ? '-' : 'm';
    case MAP_0F | 0xae: /* rdfsbase, among fences */
        return fields->repeat == 0xf3 ? 'm' : '-';
    case MAP_0F | 0x40 ... MAP_0F | 0x4f:
    case MAP_0F | 0x90 ... MAP_0F | 0x9f:
        if (fields->is_vex) /* these work on mask registers */
            return opcode == (MAP_0F | 0x93) ? 'r' : '-';
        break;
    case MAP_0F | 0x78 ... MAP_0F | 0x79:
    case MAP_0F38 | 0xe0 ... MAP_0F38 | 0xff:
    case MAP_0F3A | 0xf0:
        return 'r';
    case MAP_0F3A | 0x14 ... MAP_0F3A | 0x17:
        return 'm';
    case MAP_0F3A | 0x60 ... MAP_0F3A | 0x63:
        return 'i';
    case MAP_HALF_FLOAT ... MAP_HALF_FLOAT | 0xff:
        return 'x';
    default:
        break;
    }
    return fields->writes;
}

static unsigned opcode_register(const struct fields *fields)
{
    return (fields->opcode & 7) | (fields->rex & REX_B ? 8 : 0);
}

static uint64_t named_writes(const struct fields *fields)
{
    char writes = writes_of(fields);
    /* Without a REX prefix, bytes 4 to 7 are the second bytes of registers 0 to 3. */
    unsigned mask = writes >= 'A' && writes <= 'Z' && !fields->rex ? 3 : 15;
    uint64_t reg = REGISTER_BIT(dwarf_numbers[fields->reg & mask]);
    uint64_t rm = fields->rm_is_register ? REGISTER_BIT(dwarf_numbers[fields->rm & mask]) : 0;
    switch (writes | ('a' - 'A')) {
    case 'r':
        return reg;
    case 'm':
        return rm;
    case 'x':
        return reg | rm;
    case 'o':
        return REGISTER_BIT(dwarf_numbers[opcode_register(fields) & mask]);
    case 'i':
        return implied;
    default:
        return 0;
    }
}

static uint64_t further_writes(const struct fields *fields)
{
    switch (fields->opcode) {
    case 0x90 ... 0x97:                   /* xchg */
    case MAP_0F | 0xb0 ... MAP_0F | 0xb1: /* cmpxchg */
    case MAP_0F | 0xc7:
        return implied;
    case MAP_0F | 0xa2: /* cpuid */
        return REGISTER_BIT(RBX);
    case MAP_0F38 | 0xf3: /* blsr */
    case MAP_0F38 | 0xf6: /* mulx */
        return fields->is_vex ? REGISTER_BIT(dwarf_numbers[fields->vex_register]) : 0;
    default:
        return 0;
    }
}

/* What it moves. */

static void push(struct instruction *instruction, unsigned number)
{
    instruction_add_move(instruction, MOVE_STORE, number, RSP, -8);
    instruction_add_move(instruction, MOVE_ADD, RSP, RSP, -8);
}

static void pop(struct instruction *instruction, unsigned number)
{
    if (number != NO_REGISTER)
        instruction_add_move(instruction, MOVE_LOAD, number, RSP, 0);
    instruction_add_move(instruction, MOVE_ADD, RSP, number == RSP ? NO_REGISTER : RSP, 8);
}

/* Returns whether it is one that pushes or pops. */
static bool describe_stack_use(const struct fields *fields, struct instruction *instruction)
{
    unsigned rm = fields->rm_is_register ? dwarf_numbers[fields->rm] : NO_REGISTER;
    unsigned opcode = fields->opcode;
    if (opcode >= 0x50 && opcode <= 0x57) {
        push(instruction, dwarf_numbers[opcode_register(fields)]);
    } else if (opcode >= 0x58 && opcode <= 0x5f) {
        pop(instruction, dwarf_numbers[opcode_register(fields)]);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
               (opcode == 0xff && fields->operation == 6)) {
        push(instruction, rm);
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(instruction, rm);
    } else if (opcode == 0xc9) { /* leave */
        instruction_add_move(instruction, MOVE_ADD, RSP, RBP, 0);
        pop(instruction, RBP);
    } else if (opcode == 0xc3) {
        pop(instruction, RIP);
    } else if (opcode == 0xc2) { /* it pops its arguments too, which the ABI doesn't allow */
        instruction_add_move(instruction, MOVE_ADD, RSP, NO_REGISTER, 0);
    }
    return instruction->move_count > 0;
}

/* Returns whether it copies a whole register, or adds a constant to one. */
static bool describe_move(const struct fields *fields, struct instruction *instruction)
{
    unsigned reg = dwarf_numbers[fields->reg], rm = dwarf_numbers[fields->rm];
    unsigned opcode = fields->opcode, base = fields->base == RIP ? NO_REGISTER : fields->base;
    bool is_direct = fields->rm_is_register;
    bool adds = fields->operation == 0, subtracts = fields->operation == 5;
    if (!(fields->rex & REX_W))
        return false;
    if ((opcode == 0x81 || opcode == 0x83) && is_direct && (adds || subtracts) &&
        fields->immediate != INT32_MIN)
        instruction_add_move(instruction, MOVE_ADD, rm, rm,
                             (int32_t)(adds ? fields->immediate : -fields->immediate));
    else if (opcode == 0x89 && is_direct)
        instruction_add_move(instruction, MOVE_ADD, rm, reg, 0);
    else if (opcode == 0x8b && is_direct)
        instruction_add_move(instruction, MOVE_ADD, reg, rm, 0);
    else if (opcode == 0x89 || opcode == 0x8b || opcode == 0x8d)
        instruction_add_move(instruction,
                             opcode == 0x89   ? MOVE_STORE
                             : opcode == 0x8b ? MOVE_LOAD
                                              : MOVE_ADD,
                             reg, base, fields->displacement);
    return instruction->move_count > 0;
}

/* Where it goes. */

static enum flow flow_of(const struct fields *fields)
{
    switch (fields->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case MAP_0F | 0x80 ... MAP_0F | 0x8f:
        return FLOW_BRANCH;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xe8:
        return FLOW_CALL;
    case 0xff:
        return fields->operation / 2 == 1   ? FLOW_CALL
               : fields->operation / 2 == 2 ? FLOW_JUMP
                                            : FLOW_NEXT;
    case 0xc2:
    case 0xc3:
        return FLOW_RETURN;
    case 0xcc:
    case 0xf4:
    case MAP_0F | 0x0b:
    case MAP_0F | 0xb9:
        return FLOW_TRAP;
    case 0x90:
        return fields->repeat || (fields->rex & REX_B) ? FLOW_NEXT : FLOW_PADDING;
    case MAP_0F | 0x1f:
        return FLOW_PADDING;
    default:
        return FLOW_NEXT;
    }
}

bool x86_64_decode(struct str code, uint64_t address, struct instruction *instruction)
{
    struct fields fields;
    if (!x86_64_read_fields(code, &fields))
        return false;

    enum flow flow = flow_of(&fields);
    *instruction = (struct instruction){.flow = flow, .size = fields.size};
    uint64_t next = address + instruction->size;
    if ((flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_CALL) && fields.opcode != 0xff)
        instruction->target = next + (uint64_t)fields.immediate;
    if (fields.opcode == 0x8d && fields.base == RIP)
        instruction->reference = next + (uint64_t)fields.displacement;

    if (describe_stack_use(&fields, instruction))
        return !fields.has_short_operand;
    if (flow != FLOW_PADDING && !describe_move(&fields, instruction))
        instruction->spoiled = named_writes(&fields) | further_writes(&fields);
    return true;
}
