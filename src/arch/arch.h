/* All that depends on the CPU, as a table that each target chooses by its ELF header.
 * No table uses the host's headers, so that any build can read any supported CPU's core files. */
#pragma once

#include "arch/code.h"
#include "arch/instruction.h"
#include "arch/registers.h"
#include "arch/rule.h"
#include "base/error.h"
#include "base/str.h"

struct arch {
    const char *name;
    uint16_t elf_machine;

    /* Registers, by their DWARF numbers. */
    unsigned register_count; /* of those that matter to unwinding */
    unsigned sp, pc, fp;
    unsigned link;      /* where a call puts the return address; 0 if that is on the stack */
    uint64_t preserved; /* a bit for each register that a callee must leave as it was */
    size_t red_zone;    /* bytes below sp that a function may be using */
    /* Where an interpreter built with GCC's global register variables keeps its running frame and
     * its next instruction. */
    unsigned interpreter_frame, interpreter_op;
    /* The bits in which a return address may be signed, on this machine or else on most. NULL
     * without pointer authentication. */
    uint64_t (*signature_mask)(void);

    /* System calls. */
    const char *const *syscall_names; /* by number, with gaps; see `arch_syscall_name` */
    size_t syscall_count;
    uint8_t syscall_arguments[SYSCALL_ARGUMENTS];
    size_t stat_size; /* of a struct stat */

    /* The NT_PRSTATUS register set, as ptrace and core files give it. */
    size_t regset_size;
    size_t regset_sp_offset;
    size_t regset_result_offset; /* of the register in which a system call returns */
    /* `call` gets the system call that the thread was in, if any. */
    void (*read_regset)(const void *regset, struct registers *registers, struct blocked_call *call);
    /* The same for the first part of the kernel's pt_regs, which begins as the set does. */
    size_t saved_registers_size;
    void (*read_saved_registers)(const void *saved, struct registers *registers,
                                 struct blocked_call *call);
    /* Both are NULL if the set shows the call. Else the first finds it, and its result, from the
     * code at the pc; after EINTR, its first argument is lost. The second changes the set so that
     * such a call is made again. */
    void (*find_call)(const struct code_window *code, const struct registers *registers,
                      struct blocked_call *call, int64_t *result);
    void (*rewind_call)(void *regset, uint64_t first_argument);

    /* A perf sample has one value for each bit of the mask. The array gives each value's DWARF
     * number. */
    uint64_t perf_register_mask;
    const uint8_t *perf_register_order;

    /* Whether `words`, which were read at `address`, begin glibc's descriptor of a thread. If
     * nothing marks its start, this is NULL, and its list of robust mutexes is at a fixed offset.
     */
    bool (*is_thread_descriptor)(const uint64_t words[3], uint64_t address);
    size_t robust_list_offset;
    /* Whether a thread at LANDMARK_CLONE is the child. */
    bool (*is_new_thread)(const struct registers *registers);

    /* Machine code. */
    /* The first instruction in `code`, which is at `address`. Fails on one that it doesn't know. */
    bool (*decode)(struct str code, uint64_t address, struct instruction *instruction);
    enum landmark (*landmark)(const struct code_window *code);
    /* Whether the instruction before the address could be a call. */
    bool (*follows_call)(const struct code_window *code);
    /* Where the direct call that returns to `address` goes; 0 if there is no such call. */
    uint64_t (*call_target)(const struct code_window *code, uint64_t address);
    /* Whether this could be the first instruction that a process runs. */
    bool (*starts_process)(const struct code_window *code);
    /* Whether a function sets up the frame pointer within `start`, the first part of its code. */
    bool (*sets_frame_pointer)(struct str start);
    /* The address of the slot that the PLT stub at `address` jumps through; 0 if it is no stub. */
    uint64_t (*stub_slot)(const struct code_window *stub, uint64_t address);
    /* Whether unwind/lookahead.h knows this CPU's generated code. */
    bool has_lookahead;

    /* Rules for code that has no unwind tables. */
    const struct rule *frameless_rule;     /* right after a call */
    const struct rule *half_frame_rule;    /* at LANDMARK_HALF_FRAME */
    const struct rule *frame_pointer_rule; /* once the frame pointer is set up */
    const struct rule *signal_return_rule; /* at LANDMARK_SIGNAL_RETURN */
    /* For a Go function that has moved sp by `size`. Without it, Go's stacks go by .debug_frame,
     * and end where they would change to another stack. */
    struct rule (*go_rule)(uint32_t size, struct place places[2]);
};

extern const struct arch arch_x86_64, arch_aarch64;

/* Chooses the table for an ELF file, given its first bytes. The error names any other CPU. */
struct error *arch_of_elf(const void *header, size_t size, const struct arch **arch) MUST_USE;

/* The CPU that xhstack itself runs on, and with it every live process that it can inspect. */
const struct arch *arch_of_host(void);

/* "epoll_wait"; empty for NOT_IN_A_SYSCALL and for a number that the table lacks. Code outside this
 * folder goes by names, since each CPU has its own numbers and lacks some of the calls. */
struct str arch_syscall_name(const struct arch *arch, long number);

/* Fails on a set of the wrong size. `*result` is what the system call in `call` has returned. */
bool registers_from_regset(const struct arch *arch, struct str regset, struct registers *registers,
                           struct blocked_call *call, int64_t *result);

void registers_from_perf(const struct arch *arch, const uint64_t *values,
                         struct registers *registers);

/* What /proc shows of a blocked thread: sp, pc and the registers that carry the arguments. */
void registers_from_blocked_call(const struct arch *arch, const struct blocked_call *call,
                                 struct registers *registers);
