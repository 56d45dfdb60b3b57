#include "arch/aarch64.h"

#include <elf.h>
#include <errno.h>

static const char *const syscall_names[] = {
#include "arch/aarch64_syscalls.inc"
};

/* Registers. */

/* The kernel's user_pt_regs, and the start of its pt_regs. */
struct regset {
    uint64_t values[COUNT], state;
};

struct saved_registers {
    struct regset user;
    uint64_t first_argument;
    int32_t syscall, unused;
};

static void read_regset(const void *regset, struct registers *registers, struct blocked_call *call)
{
    *registers = (struct registers){.known = REGISTER_BIT(COUNT) - 1};
    memcpy(registers->values, regset, COUNT * sizeof *registers->values);
    *call = (struct blocked_call){
        .number = NOT_IN_A_SYSCALL, .sp = registers->values[SP], .pc = registers->values[PC]};
    memcpy(call->arguments, registers->values, sizeof call->arguments);
}

static void read_saved_registers(const void *bytes, struct registers *registers,
                                 struct blocked_call *call)
{
    struct saved_registers saved;
    memcpy(&saved, bytes, sizeof saved);
    read_regset(&saved.user, registers, call);
    if (saved.syscall >= 0) {
        call->number = saved.syscall;
        call->arguments[0] = saved.first_argument;
    }
}

static const uint8_t perf_register_order[COUNT] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                   11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                   22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC};

static bool is_new_thread(const struct registers *registers)
{
    return (registers->known & REGISTER_BIT(X0)) && registers->values[X0] == 0;
}

/* The size of an address depends on how the kernel was configured. The CPU knows it: xpaclri clears
 * the signature in the link register, and does nothing where there is no pointer authentication. */
static uint64_t signature_mask(void)
{
#ifdef __aarch64__
    const uint64_t user_half = ~(UINT64_C(1) << 55);
    register uint64_t link __asm__("x30") = user_half;
    __asm__("hint #7" : "+r"(link));
    return link ^ user_half;
#else
    return UINT64_MAX << 48;
#endif
}

/* Frames without tables. */

// clang-format off
#define SAVED(register, at) {.number = (register), .kind = PLACE_AT_CFA, .offset = (at)}
#define BASED_ON(register, plus) {.kind = PLACE_IS_REGISTER, .source = (register), .offset = (plus)}
#define IN_ORDER(n) SAVED((n), 8 * (n))
#define FOUR_IN_ORDER(n) IN_ORDER(n), IN_ORDER((n) + 1), IN_ORDER((n) + 2), IN_ORDER((n) + 3)
// clang-format on

static const struct place link_register[] = {
    {.number = PC, .kind = PLACE_IS_REGISTER, .source = LR}};
static const struct rule frameless_rule = {
    .kind = RULE_CALLER, .cfa = BASED_ON(SP, 0), .places = link_register, .place_count = 1};

static const struct rule half_frame_rule = {
    .kind = RULE_CALLER, .cfa = BASED_ON(SP, 16), .places = link_register, .place_count = 1};

static const struct place frame_record[] = {SAVED(FP, -16), SAVED(PC, -8)};
static const struct rule frame_pointer_rule = {
    .kind = RULE_CALLER, .cfa = BASED_ON(FP, 16), .places = frame_record, .place_count = 2};

/* The registers in the kernel's sigcontext, behind a siginfo and the start of a ucontext. */
static const struct place signal_context[COUNT] = {
    FOUR_IN_ORDER(0),  FOUR_IN_ORDER(4),  FOUR_IN_ORDER(8),  FOUR_IN_ORDER(12), FOUR_IN_ORDER(16),
    FOUR_IN_ORDER(20), FOUR_IN_ORDER(24), FOUR_IN_ORDER(28), IN_ORDER(PC),
};
static const struct rule signal_return_rule = {
    .kind = RULE_SIGNAL, .cfa = BASED_ON(SP, 312), .places = signal_context, .place_count = COUNT};

/* Instructions. */

#define BTI_C UINT32_C(0xd503245f)
#define CLEAR_FP UINT32_C(0xd280001d)

/* The instruction `index` places from the window's address. */
static uint32_t at(const struct code_window *code, int index)
{
    uint32_t instruction;
    memcpy(&instruction, &code->bytes[CODE_REACH + index * INSTRUCTION_SIZE], sizeof instruction);
    return instruction;
}

/* The index past the landing pad with which a function may begin. */
static int body_of(const struct code_window *code)
{
    return at(code, 0) == BTI_C || at(code, 0) == NOP;
}

static bool is_signal_return(const struct code_window *code, int start)
{
    return at(code, start) == MOV_X8(CALL_SIGRETURN) && at(code, start + 1) == SVC;
}

/* mov x8,#SYS_clone; svc; and then glibc's cmp x0,#0; b.eq child, or musl's cbz x0,child; ret. What
 * tables or instructions say there holds only for the parent. */
static bool is_clone(const struct code_window *code, int start)
{
    if ((at(code, start) != MOV_X8(CALL_CLONE) && at(code, start) != MOV_X8(CALL_CLONE3)) ||
        at(code, start + 1) != SVC)
        return false;
    uint32_t test = at(code, start + 2), next = at(code, start + 3);
    return (test == 0xf100001f && (next & 0xff00001f) == 0x54000000) ||
           (test == 0xb4000040 && next == RET);
}

/* ldp x1,x0,[sp],#16; blr x1; and exit with its result. mov x29,#0 may come first. */
static bool is_in_musl_child(const struct code_window *code)
{
    for (int start = -3; start <= (at(code, 0) == CLEAR_FP); start++)
        if (at(code, start) == 0xa8c103e1 && at(code, start + 1) == 0xd63f0020 &&
            at(code, start + 2) == MOV_X8(CALL_EXIT) && at(code, start + 3) == SVC)
            return true;
    return false;
}

/* adrp x16,PAGE; ldr x17,[x16,#OFFSET] */
static bool loads_slot(const struct code_window *code, int start)
{
    return (at(code, start) & 0x9f00001f) == 0x90000010 &&
           (at(code, start + 1) & 0xffc003ff) == 0xf9400211;
}

/* A PLT stub goes on with add x16,x16,#OFFSET; perhaps autia1716; and br x17. The one that binds
 * the others pushes two words first. */
static enum landmark find_stub(const struct code_window *code)
{
    const uint32_t push = 0xa9bf7bf0, authenticate = 0xd503219f, jump = 0xd61f0220;
    int body = at(code, 0) == BTI_C;
    body += at(code, body) == push;
    for (int start = -4; start <= body; start++) {
        if (!loads_slot(code, start) || (at(code, start + 2) & 0xffc003ff) != 0x91000210)
            continue;
        int last = start + 3 + (start < 2 && at(code, start + 3) == authenticate);
        if (last >= 0 && at(code, last) == jump)
            return start <= 0 && at(code, start - 1) == push ? LANDMARK_HALF_FRAME
                                                             : LANDMARK_FRAMELESS;
    }
    return LANDMARK_NONE;
}

static enum landmark find_landmark(const struct code_window *code)
{
    int body = body_of(code);
    if (is_signal_return(code, 0) || is_signal_return(code, -1))
        return LANDMARK_SIGNAL_RETURN;
    /* mov x0,x19; cbnz x0,setcontext; b exit */
    if (at(code, body) == 0xaa1303e0 && (at(code, body + 1) & 0xff00001f) == 0xb5000000 &&
        (at(code, body + 2) & 0xfc000000) == 0x14000000 && body && !is_call(at(code, -1)))
        return LANDMARK_CONTEXT_END;
    /* str x1,[x0,#0x98]; ret; and here: mov x0,#0; bl _exit */
    if (at(code, -2) == 0xf9004c01 && at(code, -1) == RET && at(code, 0) == 0xd2800000 &&
        is_call(at(code, 1)))
        return LANDMARK_FIBER_END;
    if (is_in_musl_child(code))
        return LANDMARK_THREAD_START;
    if (is_clone(code, -2) || is_clone(code, -3))
        return LANDMARK_CLONE;
    /* The landing pad of _dl_runtime_resolve, and then stp x8,x9,[sp,#-208]! */
    if (body && at(code, 1) == 0xa9b327e8)
        return LANDMARK_HALF_FRAME;
    return is_return(at(code, 0)) ? LANDMARK_FRAMELESS : find_stub(code);
}

static bool follows_call(const struct code_window *code)
{
    return is_call(at(code, -1));
}

static uint64_t call_target(const struct code_window *code, uint64_t address)
{
    uint32_t call = at(code, -1);
    int64_t distance = (signed_bits_at(call, 0, 26) - 1) * INSTRUCTION_SIZE;
    return is_direct_call(call) ? address + (uint64_t)distance : 0;
}

/* mov x29,#0; mov x30,#0 */
static bool starts_process(const struct code_window *code)
{
    int body = body_of(code);
    return at(code, body) == CLEAR_FP && at(code, body + 1) == 0xd280001e;
}

/* add x29,sp,#N, of which mov x29,sp is a form. */
static bool sets_frame_pointer(struct str start)
{
    for (uint32_t instruction; start.size >= sizeof instruction;
         start = str_drop(start, sizeof instruction)) {
        memcpy(&instruction, start.data, sizeof instruction);
        if ((instruction & 0xffc003ff) == 0x910003fd)
            return true;
    }
    return false;
}

static uint64_t stub_slot(const struct code_window *stub, uint64_t address)
{
    int body = at(stub, 0) == BTI_C;
    uint32_t page = at(stub, body), load = at(stub, body + 1);
    if (!loads_slot(stub, body))
        return 0;
    int64_t pages = signed_bits_at(page, 5, 19) * 4 + bits_at(page, 29, 2);
    uint64_t own_page = (address + (uint64_t)body * INSTRUCTION_SIZE) >> 12;
    return ((own_page + (uint64_t)pages) << 12) + bits_at(load, 10, 12) * sizeof(uint64_t);
}

/* System calls. */

/* Before a thread stops, the kernel either moves it back to the svc of the call that it was in, or
 * gives it EINTR in the place of the first argument. */
static void find_call(const struct code_window *code, const struct registers *registers,
                      struct blocked_call *call, int64_t *result)
{
    if (at(code, 0) == SVC) {
        call->pc += INSTRUCTION_SIZE;
        *result = RESULT_RESTART;
    } else if (at(code, -1) != SVC || *result != -EINTR) {
        return;
    }
    call->number = (long)(registers->values[X8] & INT32_MAX);
}

static void rewind_call(void *regset, uint64_t first_argument)
{
    struct regset *user = regset;
    user->values[X0] = first_argument;
    user->values[PC] -= INSTRUCTION_SIZE;
}

const struct arch arch_aarch64 = {
    .name = "aarch64",
    .elf_machine = EM_AARCH64,

    .register_count = COUNT,
    .sp = SP,
    .pc = PC,
    .fp = FP,
    .link = LR,
    .preserved = PRESERVED,
    .interpreter_frame = X27,
    .interpreter_op = X28,
    .signature_mask = signature_mask,

    .syscall_names = syscall_names,
    .syscall_count = ARRAY_SIZE(syscall_names),
    .syscall_arguments = {0, 1, 2, 3, 4, 5},
    .stat_size = 128,

    .regset_size = sizeof(struct regset),
    .regset_sp_offset = offsetof(struct regset, values[SP]),
    .regset_result_offset = offsetof(struct regset, values[X0]),
    .read_regset = read_regset,
    .saved_registers_size = sizeof(struct saved_registers),
    .read_saved_registers = read_saved_registers,
    .find_call = find_call,
    .rewind_call = rewind_call,

    .perf_register_mask = REGISTER_BIT(COUNT) - 1,
    .perf_register_order = perf_register_order,

    .robust_list_offset = 224,
    .is_new_thread = is_new_thread,

    .decode = aarch64_decode,
    .landmark = find_landmark,
    .follows_call = follows_call,
    .call_target = call_target,
    .starts_process = starts_process,
    .sets_frame_pointer = sets_frame_pointer,
    .stub_slot = stub_slot,

    .frameless_rule = &frameless_rule,
    .half_frame_rule = &half_frame_rule,
    .frame_pointer_rule = &frame_pointer_rule,
    .signal_return_rule = &signal_return_rule,
};
