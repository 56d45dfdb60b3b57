#include "unwind/unwind.h"

#include "symbols/code.h"
#include "unwind/frame_record.h"
#include "unwind/go.h"
#include "unwind/inference.h"

/* More than an overflowed stack of the usual 8 MiB can hold. */
enum { MOST_FRAMES = 1 << 20 };

/* On aarch64, musl's entry code clears the frame pointer and the link register, and then only
 * jumps. So it has no frame, and the first function that has one returns to 0. Unlike in a stack
 * that was wiped, the count of the process's arguments and the address of the first come next. */
static bool has_passed_first_frame(const struct walker *walker)
{
    enum { MOST_ARGUMENTS = 1 << 20, LARGEST_ARGUMENT_AREA = 16 << 20 };
    struct walker copy = *walker;
    uint64_t sp = walker_sp(walker), fp, count, first;
    if (!walker->arch->link || walker->sp_is_bound || walker_pc(walker) ||
        !walker_register(&copy, walker->arch->fp, &fp) || fp)
        return false;
    /* A loader that was run by name has dropped its own arguments, and sp is rounded down. */
    for (uint64_t slot = sp; slot <= sp + sizeof count; slot += sizeof count)
        if (walker_word(&copy, slot, &count) && walker_word(&copy, slot + sizeof count, &first) &&
            count - 1 < MOST_ARGUMENTS && first > slot + count * sizeof count &&
            first - slot < LARGEST_ARGUMENT_AREA)
            return true;
    return false;
}

/* Adds the walker's frame to the stack, and moves on to its caller. */
static bool take_frame(const struct unwinder *unwinder, const struct registers *registers,
                       struct go_walk *go, struct walker *walker, struct native_stack *stack)
{
    struct native_frame frame = {
        .pc = walker_pc(walker), .sp = walker_sp(walker), .interrupted = walker->interrupted};
    const struct code *code = address_space_code(unwinder->space, frame_lookup_address(&frame));
    if (!code && !frame.interrupted && has_passed_first_frame(walker))
        return walker_fail(walker, UNWIND_ROOT, 0);
    if (!code && !frame.interrupted)
        return walker_fail(walker, frame.pc ? UNWIND_NOT_MAPPED : UNWIND_CORRUPT, frame.pc);
    if (stack->frames.count == MOST_FRAMES)
        return walker_fail(walker, UNWIND_TOO_DEEP, frame.pc);

    const struct rule *rule = NULL;
    if (code && code->module)
        rule = module_unwind_rule(code->module, frame.pc - code->bias, frame.interrupted);
    enum rule_kind kind = rule ? rule->kind : RULE_NONE;
    frame.signal_trampoline = kind == RULE_SIGNAL;
    frame.interrupted |= kind == RULE_ROOT_UNCALLED;
    vector_push(&stack->frames, frame);

    if (!code && frame.pc != 0)
        return walker_fail(walker, UNWIND_NOT_MAPPED, frame.pc);
    if (kind == RULE_NONE)
        return infer_caller(unwinder, registers, walker);
    if (kind == RULE_GO)
        return go_step(unwinder, code, rule, stack, go, walker);
    if (kind == RULE_DEAD_END)
        return walker_fail(walker, UNWIND_NO_RULE, frame.pc);
    if (kind == RULE_ROOT || kind == RULE_ROOT_UNCALLED)
        return walker_fail(walker, UNWIND_ROOT, 0);
    if (walker->sp_is_bound && !frame_record_find_sp(unwinder->space, frame.pc, rule, walker))
        return false;
    /* A step that lacks the register for its base has changed nothing. */
    return walker_step(walker, rule) ||
           (unwinder->may_read_code && walker->failure == UNWIND_NEEDS_REGISTER &&
            walker_sp(walker) == frame.sp &&
            infer_caller_without_register(unwinder->space, walker));
}

void unwind(const struct unwinder *unwinder, const struct registers *registers,
            struct memory *memory, struct native_stack *stack)
{
    struct walker walker;
    walker_init(&walker, address_space_arch(unwinder->space), registers, memory);
    stack->frames.count = 0;

    struct go_walk go = {0};
    size_t certain = 0;
    for (bool more = true; more;) {
        bool assumed = walker.assumed;
        more = take_frame(unwinder, registers, &go, &walker, stack);
        if (!assumed)
            certain = stack->frames.count;
    }
    stack->end = walker.failure;
    stack->end_address = walker.failure_address;

    /* Frames found by a guess are kept only if they led to the root, which confirms the guess. */
    if (walker.assumed && stack->end != UNWIND_ROOT) {
        stack->frames.count = certain;
        if (stack->end == UNWIND_CORRUPT)
            stack->end = UNWIND_NO_RULE;
    }
    if (stack->end == UNWIND_NEEDS_MEMORY && go_is_under_signal(unwinder, stack))
        stack->end = UNWIND_UNDER_SIGNAL;
}

const char *unwind_end_reason(enum unwind_end end)
{
    static const char *const reasons[] = {
        [UNWIND_ROOT] = "",
        [UNWIND_NEEDS_REGISTER] = "a register is unknown",
        [UNWIND_NEEDS_MEMORY] = "stack memory is unreadable",
        [UNWIND_UNDER_SIGNAL] = "the signal came on another stack",
        [UNWIND_NOT_MAPPED] = "no code at that address",
        [UNWIND_NO_RULE] = "no unwind information",
        [UNWIND_CORRUPT] = "corrupt stack",
        [UNWIND_TOO_DEEP] = "too many frames",
    };
    return reasons[end];
}
