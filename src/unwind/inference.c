#include "unwind/inference.h"

#include "symbols/code.h"
#include "unwind/instructions.h"

enum { LARGEST_SEARCHED_FRAME = 16 << 10, LONGEST_PROLOGUE = 256 };

static bool is_return_address(struct address_space *space, uint64_t address)
{
    if (!address_space_code(space, address - 1))
        return false;
    struct code_window code = address_space_code_window(space, address);
    enum landmark landmark = code_landmark(&code);
    return code_follows_call(&code) || landmark == LANDMARK_SIGNAL_RETURN ||
           landmark == LANDMARK_CONTEXT_END || landmark == LANDMARK_FIBER_END;
}

/* Takes the step only if it leads to a return address. `trusted` are the registers that the rule
 * accounts for; the code may have done anything to the rest. */
static bool try_rule(struct address_space *space, const struct rule *rule, uint64_t trusted,
                     struct walker *walker)
{
    struct walker caller = *walker;
    if (!walker_step(&caller, rule))
        return caller.failure != UNWIND_CORRUPT &&
               walker_fail(walker, caller.failure, caller.failure_address);
    if (!is_return_address(space, walker_pc(&caller)))
        return false;
    trusted |= UINT64_C(1) << arch.sp | UINT64_C(1) << arch.pc;
    caller.known &= trusted;
    caller.saved &= trusted;
    caller.assumed = true;
    *walker = caller;
    return true;
}

/* Code that doesn't set the frame pointer leaves some caller's in place, and following that would
 * skip frames unnoticed. Their return addresses would lie between sp and the frame pointer. */
static bool nothing_is_skipped(struct address_space *space, uint64_t fp, struct walker *walker)
{
    if (fp - walker_sp(walker) > LARGEST_SEARCHED_FRAME)
        return false;
    for (uint64_t slot = walker_sp(walker), word; slot < fp; slot += sizeof word)
        if (!walker_word(walker, slot, &word) || is_return_address(space, word))
            return false;
    return true;
}

/* A function that has set the frame pointer still has it when it makes a call. One that was
 * interrupted may be on its way in or out, and then has its return address on top of the stack. */
static bool has_set_frame_pointer(struct address_space *space, uint64_t function,
                                  struct walker *walker)
{
    char start[LONGEST_PROLOGUE];
    uint64_t size = walker_pc(walker) - function, top;
    if (!function)
        return false;
    size =
        address_space_read_code(space, function, size < sizeof start ? size : sizeof start, start);
    if (!code_sets_frame_pointer((struct str){start, size}))
        return false;
    return !walker->interrupted ||
           (walker_word(walker, walker_sp(walker), &top) && !is_return_address(space, top));
}

static bool try_frame_pointer(struct address_space *space, uint64_t function, struct walker *walker)
{
    uint64_t fp;
    return walker_register(walker, arch.fp, &fp) && fp >= walker_sp(walker) &&
           fp % sizeof fp == 0 &&
           (has_set_frame_pointer(space, function, walker) ||
            nothing_is_skipped(space, fp, walker)) &&
           try_rule(space, &frame_pointer_rule, UINT64_C(1) << arch.fp, walker);
}

/* PHP's JIT puts its code in shared memory, unlike that of its regular expressions, and runs it on
 * the interpreter's frame as that is anywhere between prologue and epilogue. */
static bool try_php_jit(struct address_space *space, struct walker *walker)
{
    struct exported_symbol interpreter;
    const struct code *code = address_space_code(space, walker_pc(walker));
    if (!code || !code->shared || !address_space_find_export(space, "execute_ex", &interpreter))
        return false;
    uint64_t middle = interpreter.address + interpreter.size / 2;
    code = address_space_code(space, middle);
    const struct rule *rule =
        code && code->module ? rule_for(code->module, middle - code->bias, true) : NULL;
    return rule && rule->kind == RULE_CALLER && try_rule(space, rule, arch.preserved, walker);
}

bool infer_caller(struct address_space *space, const struct registers *registers,
                  struct walker *walker)
{
    uint64_t pc = walker_pc(walker);
    uint64_t function = address_space_function_start(space, pc - !walker->interrupted);
    walker_fail(walker, UNWIND_NO_RULE, pc); /* unless an attempt gives a better reason */

    if (walker->interrupted) {
        struct code_window code = address_space_code_window(space, pc);
        enum landmark landmark = code_landmark(&code);
        if (landmark == LANDMARK_CLONE && pc == registers->values[arch.pc] &&
            registers_of_new_thread(registers))
            return walker_fail(walker, UNWIND_ROOT, 0);
        /* The last is a call through a null pointer. */
        bool frameless = landmark == LANDMARK_CLONE || landmark == LANDMARK_FRAMELESS ||
                         pc == function || pc == 0;
        if (frameless && try_rule(space, &frameless_rule, arch.preserved, walker))
            return true;
        if (landmark == LANDMARK_HALF_FRAME)
            return try_rule(space, &half_frame_rule, arch.preserved, walker);
    }
    return try_php_jit(space, walker) || try_frame_pointer(space, function, walker);
}
