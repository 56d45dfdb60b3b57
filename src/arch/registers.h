/* A thread's registers, and the system call that it is in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_REGISTERS = 33 };

#define REGISTER_BIT(number) (UINT64_C(1) << (number))

/* By DWARF register number. Those that aren't known are 0. */
struct registers {
    uint64_t values[MOST_REGISTERS];
    uint64_t known;          /* a bit for each number */
    uint64_t thread_pointer; /* the thread's pthread_t; 0 if unknown */
    uint64_t signature_mask; /* as in `struct arch`, if a core file gives it; else 0 */
};

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= REGISTER_BIT(number);
}

enum { NOT_IN_A_SYSCALL = -1, SYSCALL_ARGUMENTS = 6 };

/* A result with which the kernel restarts a call, unless a signal handler runs; the call then fails
 * with EINTR, as it would have. */
enum { RESULT_RESTART = -514 };

/* The system call that a thread is blocked in. */
struct blocked_call {
    long number; /* NOT_IN_A_SYSCALL in a page fault, or when stopped between calls */
    uint64_t arguments[SYSCALL_ARGUMENTS];
    uint64_t sp, pc;
};
