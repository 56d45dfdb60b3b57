/* All that depends on the target's CPU. One file per architecture implements it, as well as
 * instructions.h and symbols/machine.h. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "process/blocked_call.h"
#include "symbols/machine.h"

enum { MOST_REGISTERS = 33 };

/* By DWARF register number. Those that aren't known are 0. */
struct registers {
    uint64_t values[MOST_REGISTERS];
    uint64_t known;          /* a bit for each number */
    uint64_t thread_pointer; /* the thread's pthread_t; 0 if unknown */
};

struct arch {
    const char *name;
    unsigned register_count; /* of those that matter to unwinding */
    unsigned sp, pc, fp;     /* DWARF numbers */
    uint64_t preserved;      /* a bit for each register that a callee must leave as it was */
    size_t red_zone;         /* bytes below sp that a function may be using */
    uint64_t perf_registers; /* for perf_event_attr.sample_regs_user */
};

extern const struct arch arch;

/* From an NT_PRSTATUS register set, as ptrace and core files give it. Fails on a wrong size.
 * `call` gets the system call that the thread was in, if any. */
bool registers_from_regset(const void *regset, size_t size, struct registers *registers,
                           struct blocked_call *call);

/* The register in which a system call returns, in a set of the right size. */
int64_t regset_call_result(const void *regset);
void regset_set_call_result(void *regset, int64_t result);

/* From the values of a perf sample, one for each bit of `arch.perf_registers`. */
void registers_from_perf(const uint64_t *values, struct registers *registers);

/* What can be known without a stop: sp, pc and the registers that carry the arguments. */
void registers_from_blocked_call(const struct blocked_call *call, struct registers *registers);
