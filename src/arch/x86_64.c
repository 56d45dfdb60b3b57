#include <elf.h>

#include "arch/arch.h"
#include "arch/x86_64_decode.h"

static const char *const syscall_names[] = {
#include "arch/x86_64_syscalls.inc"
};

/* Registers. */

/* DWARF's numbering. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP, COUNT };

/* The kernel's user_regs_struct, spelled out so that this builds on any host. */
struct regset {
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
    uint64_t orig_rax, rip, cs, eflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

static void read_regset(const void *regset, struct registers *registers, struct blocked_call *call)
{
    struct regset user;
    memcpy(&user, regset, sizeof user);

    *registers = (struct registers){
        .values = {user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi, user.rbp, user.rsp,
                   user.r8, user.r9, user.r10, user.r11, user.r12, user.r13, user.r14, user.r15,
                   user.rip},
        .known = REGISTER_BIT(COUNT) - 1,
        .thread_pointer = user.fs_base,
    };

    long number = (long)user.orig_rax;
    *call = (struct blocked_call){
        .number = number < 0 ? NOT_IN_A_SYSCALL : number, .sp = user.rsp, .pc = user.rip};
    for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
        call->arguments[i] = registers->values[arch_x86_64.syscall_arguments[i]];
}

static const uint8_t perf_register_order[COUNT] = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP,
                                                   R8,  R9,  R10, R11, R12, R13, R14, R15};

/* The descriptor's first and third words point to the descriptor itself. */
static bool is_thread_descriptor(const uint64_t words[3], uint64_t address)
{
    return words[0] == address && words[2] == address;
}

static bool is_new_thread(const struct registers *registers)
{
    return (registers->known & REGISTER_BIT(RAX)) && registers->values[RAX] == 0;
}

/* Frames without tables. */

// clang-format off
#define SAVED(register, at) {.number = (register), .kind = PLACE_AT_CFA, .offset = (at)}
#define BASED_ON(register, plus) {.kind = PLACE_IS_REGISTER, .source = (register), .offset = (plus)}
// clang-format on

static const struct place return_address[] = {SAVED(RIP, -8)};
static const struct rule frameless_rule = {RULE_CALLER, BASED_ON(RSP, 8), return_address, 1};

static const struct place frame_record[] = {SAVED(RBP, -16), SAVED(RIP, -8)};
static const struct rule half_frame_rule = {RULE_CALLER, BASED_ON(RSP, 16), frame_record, 2};
static const struct rule frame_pointer_rule = {RULE_CALLER, BASED_ON(RBP, 16), frame_record, 2};

/* The kernel's sigcontext, which is 40 bytes into the ucontext on top of the stack. */
static const struct place signal_context[COUNT] = {
    SAVED(R8, 0),    SAVED(R9, 8),    SAVED(R10, 16), SAVED(R11, 24),  SAVED(R12, 32),
    SAVED(R13, 40),  SAVED(R14, 48),  SAVED(R15, 56), SAVED(RDI, 64),  SAVED(RSI, 72),
    SAVED(RBP, 80),  SAVED(RBX, 88),  SAVED(RDX, 96), SAVED(RAX, 104), SAVED(RCX, 112),
    SAVED(RSP, 120), SAVED(RIP, 128),
};
static const struct rule signal_return_rule = {RULE_SIGNAL, BASED_ON(RSP, 40), signal_context,
                                               COUNT};

/* Go's assembler begins every frame with a frame record. */
static struct rule go_rule(uint32_t size, struct place places[2])
{
    places[0] = (struct place)SAVED(RIP, -8);
    places[1] = (struct place)SAVED(RBP, -16);
    return (struct rule){RULE_CALLER, BASED_ON(RSP, (int32_t)size + 8), places, size ? 2 : 1};
}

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

/* Whether the address is at one of the first `reach` bytes of `pattern`. */
static bool is_within(const struct code_window *code, struct str pattern, size_t reach)
{
    for (int into = 0; into < (int)reach; into++)
        if (matches(code, -into, pattern))
            return true;
    return false;
}

/* xor %ebp,%ebp; pop %rdi; call *%r9; and exit with its result */
#define MUSL_CHILD "\x31\xed\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c" SYSCALL

/* Whether the address is in the instructions around clone's or clone3's system call. glibc ends its
 * unwind tables before them, as the tables would be wrong for the child. */
static bool is_in_clone(const struct code_window *code)
{
    /* syscall; test %rax,%rax (or %eax); jl error; jz child; ret */
    static const struct str forms[] = {
        STR_INIT(SYSCALL "\x48\x85\xc0\x7c?\x74\x01" RET),
        STR_INIT(SYSCALL "\x85\xc0\x7c?\x74\x01" RET),
    };
    for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
        if (is_within(code, forms[i], forms[i].size))
            return true;
    /* syscall; test %eax,%eax; jnz parent */
    const struct str musl = STR(SYSCALL "\x85\xc0\x75?" MUSL_CHILD);
    return is_within(code, musl, musl.size - STR(MUSL_CHILD).size);
}

static enum landmark find_landmark(const struct code_window *code)
{
    int start = skip(code, 0, STR(ENDBR64));
    /* mov $SYS_rt_sigreturn,%rax; syscall */
    const struct str signal_return = STR("\x48\xc7\xc0\x0f\0\0\0" SYSCALL);
    if (matches(code, 0, signal_return) || matches(code, -7, signal_return))
        return LANDMARK_SIGNAL_RETURN;
    /* mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi */
    if (matches(code, start, STR("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff")))
        return LANDMARK_CONTEXT_END;
    /* jmp *%rbx; and here: xor %rdi,%rdi; call _exit; hlt */
    if (matches(code, -2, STR("\xff\xe3")) && matches(code, start, STR("\x48\x31\xff\xe8????\xf4")))
        return LANDMARK_FIBER_END;
    if (is_within(code, STR(MUSL_CHILD), STR(MUSL_CHILD).size))
        return LANDMARK_THREAD_START;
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

static bool follows_call(const struct code_window *code)
{
    for (int size = 2; size <= 7; size++)
        if (indirect_call_size(&code->bytes[CODE_REACH - size]) == size)
            return true;
    return matches(code, -5, STR("\xe8"));
}

static uint64_t call_target(const struct code_window *code, uint64_t address)
{
    int32_t displacement;
    memcpy(&displacement, &code->bytes[CODE_REACH - sizeof displacement], sizeof displacement);
    return matches(code, -5, STR("\xe8")) ? address + (uint64_t)displacement : 0;
}

static bool starts_process(const struct code_window *code)
{
    int start = skip(code, 0, STR(ENDBR64));
    return matches(code, start, STR("\x48\x89\xe7\xe8")) || /* mov %rsp,%rdi; call */
           matches(code, start, STR("\x31\xed")) ||         /* xor %ebp,%ebp */
           matches(code, start, STR("\x48\x31\xed"));
}

static bool sets_frame_pointer(struct str start)
{
    /* HotSpot may make the frame first: mov %rbp,N(%rsp); mov %rsp,%rbp; add $N,%rbp */
    return str_contains(start, frame_setups[0]) || str_contains(start, frame_setups[1]) ||
           str_contains(start, STR("\x48\x8b\xec\x48\x83\xc5"));
}

static uint64_t stub_slot(const struct code_window *stub, uint64_t address)
{
    int jump = stub_jump_offset(stub);
    if (!matches(stub, jump, STR(JMP_THROUGH_SLOT)))
        return 0;
    int32_t displacement;
    memcpy(&displacement, &stub->bytes[CODE_REACH + jump + 2], sizeof displacement);
    return address + (uint64_t)(jump + 6) + (uint64_t)displacement;
}

const struct arch arch_x86_64 = {
    .name = "x86-64",
    .elf_machine = EM_X86_64,

    .register_count = COUNT,
    .sp = RSP,
    .pc = RIP,
    .fp = RBP,
    .preserved = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) |
                 REGISTER_BIT(R14) | REGISTER_BIT(R15),
    .red_zone = 128,
    .interpreter_frame = R14,
    .interpreter_op = R15,

    .syscall_names = syscall_names,
    .syscall_count = ARRAY_SIZE(syscall_names),
    .syscall_arguments = {RDI, RSI, RDX, R10, R8, R9},
    .stat_size = 144,

    .regset_size = sizeof(struct regset),
    .saved_registers_size = offsetof(struct regset, fs_base),
    .regset_sp_offset = offsetof(struct regset, rsp),
    .regset_result_offset = offsetof(struct regset, rax),
    .read_regset = read_regset,
    .read_saved_registers = read_regset,

    .perf_register_mask = 0xff01ff, /* all but the flags and the segments */
    .perf_register_order = perf_register_order,

    .is_thread_descriptor = is_thread_descriptor,
    .is_new_thread = is_new_thread,

    .decode = x86_64_decode,
    .landmark = find_landmark,
    .follows_call = follows_call,
    .call_target = call_target,
    .starts_process = starts_process,
    .sets_frame_pointer = sets_frame_pointer,
    .stub_slot = stub_slot,
    .has_lookahead = true,

    .frameless_rule = &frameless_rule,
    .half_frame_rule = &half_frame_rule,
    .frame_pointer_rule = &frame_pointer_rule,
    .signal_return_rule = &signal_return_rule,
    .go_rule = go_rule,
};
