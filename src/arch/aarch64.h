/* What the files for aarch64 share. */
#pragma once

#include "arch/arch.h"

/* DWARF's numbering, which is also that of the instructions, of ptrace and of perf. */
enum { X0, X8 = 8, X16 = 16, X17, X19 = 19, X27 = 27, X28, FP, LR, SP, PC, COUNT };

#define PRESERVED (REGISTER_BIT(LR) - REGISTER_BIT(X19))

enum { INSTRUCTION_SIZE = 4 };

#define NOP UINT32_C(0xd503201f)
#define SVC UINT32_C(0xd4000001)
#define RET UINT32_C(0xd65f03c0)
#define MOV_X8(number) (UINT32_C(0xd2800008) | (number) << 5)

enum { CALL_EXIT = 93, CALL_SIGRETURN = 139, CALL_CLONE = 220, CALL_CLONE3 = 435 };

static inline uint32_t bits_at(uint32_t instruction, unsigned lowest, unsigned count)
{
    return instruction >> lowest & ((1U << count) - 1);
}

static inline int64_t signed_bits_at(uint32_t instruction, unsigned lowest, unsigned count)
{
    int64_t sign = INT64_C(1) << (count - 1);
    return (bits_at(instruction, lowest, count) ^ sign) - sign;
}

static inline bool is_direct_call(uint32_t instruction)
{
    return (instruction & 0xfc000000) == 0x94000000;
}

/* bl, blr, and the forms of blr that authenticate their target. */
static inline bool is_call(uint32_t instruction)
{
    return is_direct_call(instruction) || (instruction & 0xfeff0000) == 0xd63f0000;
}

/* ret, retaa and retab. */
static inline bool is_return(uint32_t instruction)
{
    return instruction == RET || (instruction & 0xfffffbff) == 0xd65f0bff;
}

/* See `decode` in `struct arch`. */
bool aarch64_decode(struct str code, uint64_t address, struct instruction *instruction);
