#include <byteswap.h>
#include <elf.h>
#include <errno.h>

#include "base/cursor.h"
#include "unwind/instructions.h"

/* DWARF's numbering. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, COUNT };

#define BIT(number) (UINT64_C(1) << (number))

const struct arch arch = {
    .name = "x86-64",
    .register_count = COUNT,
    .sp = RSP,
    .pc = RIP,
    .fp = RBP,
    .preserved = BIT(RBX) | BIT(RBP) | BIT(R12) | BIT(R13) | BIT(R14) | BIT(R15),
    .red_zone = 128,
    .perf_registers = 0xff01ff, /* all but the flags and the segments */
};

/* Which programs are ours. */

static const char *machine_name(unsigned machine, bool is_64_bit)
{
    switch (machine) {
    case EM_X86_64:
        return is_64_bit ? "big-endian x86-64" : "32-bit x86-64 (x32)";
    case EM_386:
        return "32-bit x86 (i386)";
    case EM_AARCH64:
        return "64-bit ARM (aarch64)";
    case EM_ARM:
        return "32-bit ARM";
    case EM_RISCV:
        return "RISC-V";
    case EM_PPC:
    case EM_PPC64:
        return "PowerPC";
    case EM_S390:
        return "IBM Z (s390)";
    case EM_MIPS:
        return "MIPS";
    case EM_SPARCV9:
        return "SPARC";
    default:
        return NULL;
    }
}

struct error *arch_check_elf(const void *header, size_t size)
{
    struct cursor cursor = cursor_over(header, size);
    struct str ident = cursor_bytes(&cursor, EI_NIDENT);
    cursor_read(&cursor, Elf64_Half);
    Elf64_Half machine = cursor_read(&cursor, Elf64_Half);
    if (cursor.overrun || !str_starts_with(ident, STR(ELFMAG)))
        return error_coded(ENOEXEC, "it is not in the ELF format");

    bool is_64_bit = ident.data[EI_CLASS] == ELFCLASS64;
    if (ident.data[EI_DATA] == ELFDATA2MSB)
        machine = bswap_16(machine);
    else if (machine == EM_X86_64 && is_64_bit)
        return NULL;

    const char *name = machine_name(machine, is_64_bit);
    if (name)
        return error_coded(ENOTSUP, "its architecture is %s, and only %s is supported; use gdb",
                           name, arch.name);
    return error_coded(ENOTSUP,
                       "its architecture is ELF machine %u, and only %s is supported; use gdb",
                       machine, arch.name);
}

/* Registers, from each source. */

static const uint8_t argument_registers[SYSCALL_ARGUMENTS] = {RDI, RSI, RDX, R10, R8, R9};

static void set_register(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= BIT(number);
}

/* The kernel's user_regs_struct, spelled out so that this builds on any host. */
struct regset {
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
    uint64_t orig_rax, rip, cs, eflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

bool registers_from_regset(const void *regset, size_t size, struct registers *registers,
                           struct blocked_call *call)
{
    struct regset user;
    if (size != sizeof user)
        return false;
    memcpy(&user, regset, size);

    *registers = (struct registers){
        .values = {user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi, user.rbp, user.rsp,
                   user.r8, user.r9, user.r10, user.r11, user.r12, user.r13, user.r14, user.r15,
                   user.rip},
        .known = BIT(COUNT) - 1,
        .thread_pointer = user.fs_base,
    };

    long number = (long)user.orig_rax;
    *call = (struct blocked_call){
        .number = number < 0 ? NOT_IN_A_SYSCALL : number, .sp = user.rsp, .pc = user.rip};
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        call->arguments[i] = registers->values[argument_registers[i]];
    return true;
}

int64_t regset_call_result(const void *regset)
{
    int64_t result;
    memcpy(&result, (const char *)regset + offsetof(struct regset, rax), sizeof result);
    return result;
}

void regset_set_call_result(void *regset, int64_t result)
{
    memcpy((char *)regset + offsetof(struct regset, rax), &result, sizeof result);
}

void registers_from_perf(const uint64_t *values, struct registers *registers)
{
    static const uint8_t order[COUNT] = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
                                         R8,  R9,  R10, R11, R12, R13, R14, R15};
    *registers = (struct registers){0};
    for (size_t i = 0; i < COUNT; i++)
        set_register(registers, order[i], values[i]);
}

void registers_from_blocked_call(const struct blocked_call *call, struct registers *registers)
{
    *registers = (struct registers){0};
    set_register(registers, RSP, call->sp);
    set_register(registers, RIP, call->pc);
    if (call->number == NOT_IN_A_SYSCALL)
        return;
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        set_register(registers, argument_registers[i], call->arguments[i]);
}

bool registers_of_new_thread(const struct registers *registers)
{
    return (registers->known & BIT(RAX)) && registers->values[RAX] == 0;
}

/* Frames without tables. */

// clang-format off
#define SAVED(register, at) {.number = (register), .kind = PLACE_AT_CFA, .offset = (at)}
#define BASED_ON(register, plus) {.kind = PLACE_IS_REGISTER, .source = (register), .offset = (plus)}
// clang-format on

static const struct place return_address[] = {SAVED(RIP, -8)};
const struct rule frameless_rule = {RULE_CALLER, BASED_ON(RSP, 8), return_address, 1};

static const struct place frame_record[] = {SAVED(RBP, -16), SAVED(RIP, -8)};
const struct rule half_frame_rule = {RULE_CALLER, BASED_ON(RSP, 16), frame_record, 2};
const struct rule frame_pointer_rule = {RULE_CALLER, BASED_ON(RBP, 16), frame_record, 2};

/* The kernel's sigcontext, which is 40 bytes into the ucontext on top of the stack. */
static const struct place signal_context[COUNT] = {
    SAVED(R8, 0),    SAVED(R9, 8),    SAVED(R10, 16), SAVED(R11, 24),  SAVED(R12, 32),
    SAVED(R13, 40),  SAVED(R14, 48),  SAVED(R15, 56), SAVED(RDI, 64),  SAVED(RSI, 72),
    SAVED(RBP, 80),  SAVED(RBX, 88),  SAVED(RDX, 96), SAVED(RAX, 104), SAVED(RCX, 112),
    SAVED(RSP, 120), SAVED(RIP, 128),
};
const struct rule signal_return_rule = {RULE_SIGNAL, BASED_ON(RSP, 40), signal_context, COUNT};

/* Instructions. */

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define SYSCALL "\x0f\x05"
#define RET "\xc3"
#define BND "\xf2"
#define JMP_THROUGH_SLOT "\xff\x25"

/* push %rbp; mov %rsp,%rbp, which has two encodings */
static const struct str frame_setups[] = {STR_INIT("\x55\x48\x89\xe5"),
                                          STR_INIT("\x55\x48\x8b\xec")};

/* Whether the code `offset` bytes from the window's address is `pattern`. "?" is any byte. */
static bool matches(const struct code_window *code, int offset, struct str pattern)
{
    const uint8_t *bytes = &code->bytes[CODE_REACH + offset];
    for (size_t i = 0; i < pattern.size; i++)
        if (pattern.data[i] != '?' && (uint8_t)pattern.data[i] != bytes[i])
            return false;
    return true;
}

/* The offset past `pattern`, if that is at `offset`. */
static int skip(const struct code_window *code, int offset, struct str pattern)
{
    return offset + (matches(code, offset, pattern) ? (int)pattern.size : 0);
}

static int stub_jump_offset(const struct code_window *code)
{
    return skip(code, skip(code, 0, STR(ENDBR64)), STR(BND));
}

/* glibc ends the tables of clone and clone3 before this, as they would be wrong for the child. */
static bool is_in_clone(const struct code_window *code)
{
    /* syscall; test %rax,%rax (or %eax); jl error; jz child; ret */
    static const struct str forms[] = {
        STR_INIT(SYSCALL "\x48\x85\xc0\x7c?\x74\x01" RET),
        STR_INIT(SYSCALL "\x85\xc0\x7c?\x74\x01" RET),
    };
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        for (int into = 0; into < (int)forms[i].size; into++)
            if (matches(code, -into, forms[i]))
                return true;
    return false;
}

enum landmark code_landmark(const struct code_window *code)
{
    int start = skip(code, 0, STR(ENDBR64));
    /* mov $SYS_rt_sigreturn,%rax; syscall */
    const struct str signal_return = STR("\x48\xc7\xc0\x0f\0\0\0" SYSCALL);
    if (matches(code, 0, signal_return))
        return LANDMARK_SIGNAL_RETURN;
    /* mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi */
    if (matches(code, start, STR("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff")))
        return LANDMARK_CONTEXT_END;
    /* jmp *%rbx; and here: xor %rdi,%rdi; call _exit; hlt */
    if (matches(code, -2, STR("\xff\xe3")) && matches(code, start, STR("\x48\x31\xff\xe8????\xf4")))
        return LANDMARK_FIBER_END;
    if (is_in_clone(code))
        return LANDMARK_CLONE;
    if (matches(code, 0, STR(RET)) || matches(code, stub_jump_offset(code), STR(JMP_THROUGH_SLOT)))
        return LANDMARK_FRAMELESS;
    for (size_t i = 0; i < ARRAY_SIZE(frame_setups); i++) {
        if (matches(code, start, frame_setups[i]))
            return LANDMARK_FRAMELESS;
        if (matches(code, -1, frame_setups[i]))
            return LANDMARK_HALF_FRAME;
    }
    return LANDMARK_NONE;
}

/* The size of the indirect call that starts at `bytes`, less any prefix, or 0 if none does. */
static int indirect_call_size(const uint8_t *bytes)
{
    unsigned mode = bytes[1] >> 6, operation = bytes[1] >> 3 & 7, base = bytes[1] & 7;
    if (bytes[0] != 0xff || operation != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool indexed = base == 4;
    if (indexed)
        base = bytes[2] & 7;
    int displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    return 2 + indexed + displacement;
}

bool code_follows_call(const struct code_window *code)
{
    for (int size = 2; size <= 7; size++)
        if (indirect_call_size(&code->bytes[CODE_REACH - size]) == size)
            return true;
    return matches(code, -5, STR("\xe8"));
}

bool code_starts_process(const struct code_window *code)
{
    int start = skip(code, 0, STR(ENDBR64));
    return matches(code, start, STR("\x48\x89\xe7\xe8")) || /* mov %rsp,%rdi; call */
           matches(code, start, STR("\x31\xed")) ||         /* xor %ebp,%ebp */
           matches(code, start, STR("\x48\x31\xed"));
}

bool code_sets_frame_pointer(struct str start)
{
    return str_contains(start, frame_setups[0]) || str_contains(start, frame_setups[1]);
}

uint64_t code_stub_slot(const struct code_window *stub, uint64_t address)
{
    int jump = stub_jump_offset(stub);
    if (!matches(stub, jump, STR(JMP_THROUGH_SLOT)))
        return 0;
    int32_t displacement;
    memcpy(&displacement, &stub->bytes[CODE_REACH + jump + 2], sizeof displacement);
    return address + (uint64_t)(jump + 6) + (uint64_t)displacement;
}
