/* Takes an x86-64 instruction apart. */
#pragma once

#include "arch/instruction.h"
#include "base/str.h"

/* DWARF's numbers, and the order in which instructions count the registers. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, RIP = 16 };
static const uint8_t dwarf_numbers[16] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI,
                                          8,   9,   10,  11,  12,  13,  14,  15};

/* An opcode's number here is 0x100 times its map, plus its last byte. */
enum { MAP_0F = 0x100, MAP_0F38 = 0x200, MAP_0F3A = 0x300, MAP_HALF_FLOAT = 0x500 };

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, REX = 0x40 };

/* An instruction's parts. Registers are as it counts them. */
struct fields {
    unsigned opcode;
    uint8_t rex;
    uint8_t repeat; /* the prefix f2 or f3, or 0 */
    bool has_short_operand, has_short_address, has_segment, is_vex;
    unsigned vex_register;
    unsigned reg, rm;
    unsigned operation; /* the reg field, where it chooses among the instructions of a group */
    bool rm_is_register;
    uint8_t base; /* by DWARF's number; NO_REGISTER unless the address is base + displacement */
    int32_t displacement;
    int64_t immediate;
    unsigned size;
    char writes; /* the usual for its opcode; see the table in x86_64_fields.c */
};

/* Fails on what is no instruction, or one that programs have no use for. */
bool x86_64_read_fields(struct str code, struct fields *fields);
