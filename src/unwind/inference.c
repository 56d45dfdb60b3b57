#include "unwind/inference.h"

#include "symbols/code.h"
#include "symbols/module.h"
#include "unwind/frame_record.h"
#include "unwind/hotspot.h"
#include "unwind/lookahead.h"
#include "unwind/v8.h"

enum { LARGEST_SEARCHED_FRAME = 16 << 10 };

static bool is_return_address(struct address_space *space, uint64_t address)
{
    if (!address_space_code(space, address - 1))
        return false;
    const struct arch *arch = address_space_arch(space);
    struct code_window code = address_space_code_window(space, address);
    enum landmark landmark = arch->landmark(&code);
    return arch->follows_call(&code) || landmark == LANDMARK_SIGNAL_RETURN ||
           landmark == LANDMARK_CONTEXT_END || landmark == LANDMARK_FIBER_END;
}

/* Those of HotSpot's interpreter follow no call. */
static bool may_be_return_address(struct address_space *space, uint64_t address)
{
    return hotspot_made(space, address) || is_return_address(space, address);
}

/* Steps to the caller by a guessed rule, but only if that leads to a return address. Only the
 * `trusted` registers stay known, since the code may have changed any other. */
static bool try_rule(struct address_space *space, const struct rule *rule, uint64_t trusted,
                     struct walker *walker)
{
    struct walker caller = *walker;
    if (!walker_step(&caller, rule))
        return caller.failure != UNWIND_CORRUPT &&
               walker_fail(walker, caller.failure, caller.failure_address);
    if (!is_return_address(space, walker_pc(&caller)) &&
        !hotspot_returns_to_interpreter(space, &caller))
        return false;
    trusted |= REGISTER_BIT(walker->arch->sp) | REGISTER_BIT(walker->arch->pc);
    caller.known &= trusted;
    caller.saved &= trusted;
    caller.assumed = true;
    *walker = caller;
    return true;
}

/* Code that doesn't set the frame pointer leaves some caller's value in it, and following that
 * would silently skip frames. This checks for such frames: their return addresses would lie between
 * sp and the frame pointer. */
static bool nothing_is_skipped(struct address_space *space, uint64_t fp, struct walker *walker)
{
    if (fp - walker_sp(walker) > LARGEST_SEARCHED_FRAME)
        return false;
    for (uint64_t slot = walker_sp(walker), word; slot < fp; slot += sizeof word)
        if (!walker_word(walker, slot, &word) ||
            may_be_return_address(space, word & walker->address_mask))
            return false;
    return true;
}

/* Whether the function may have no frame right now: a return address is where a call leaves one. */
static bool may_be_frameless(struct address_space *space, struct walker *walker)
{
    struct walker caller = *walker;
    if (walker_step(&caller, walker->arch->frameless_rule))
        return may_be_return_address(space, walker_pc(&caller));
    return !walker_fail(walker, caller.failure, caller.failure_address);
}

/* A builtin of V8's may make its frame on some paths only, and call on others too. */
static bool has_passed_prologue(struct address_space *space, uint64_t function,
                                const struct walker *walker)
{
    const struct code *code = address_space_code(space, walker_pc(walker));
    return frame_record_has_prologue(space, function, walker) &&
           !(code && code->is_node && walker->arch->has_lookahead &&
             look_from_entry(space, walker, function) != APPROACH_NONE);
}

/* Whether the frame pointer is this function's own. If its prologue sets it, that is so at every
 * call that it makes. But an interrupted function may be in its prologue or epilogue, where it has
 * no frame. */
static bool has_set_frame_pointer(struct address_space *space, uint64_t function,
                                  struct walker *walker)
{
    if (!has_passed_prologue(space, function, walker))
        return !walker->interrupted && v8_has_set_frame_pointer(space, walker) &&
               (walker->arch->link || !may_be_frameless(space, walker));
    return !walker->interrupted || walker->arch->link || !may_be_frameless(space, walker);
}

static bool try_frame_pointer(struct address_space *space, uint64_t function, struct walker *walker)
{
    const struct arch *arch = walker->arch;
    uint64_t fp;
    return walker_register(walker, arch->fp, &fp) && fp >= walker_sp(walker) &&
           fp % sizeof fp == 0 && frame_record_is_own(walker, function, fp) &&
           (hotspot_has_set_frame_pointer(space, walker) ||
            has_set_frame_pointer(space, function, walker) ||
            nothing_is_skipped(space, fp, walker)) &&
           try_rule(space, arch->frame_pointer_rule, REGISTER_BIT(arch->fp), walker);
}

/* Code that runs on an interpreter's frame is unwound as the interpreter's own body would be. */
static bool try_jit_host(const struct unwinder *unwinder, struct walker *walker)
{
    struct address_space *space = unwinder->space;
    uint64_t host = unwinder->find_jit_host ? unwinder->find_jit_host(space, walker_pc(walker)) : 0;
    const struct code *code = host ? address_space_code(space, host) : NULL;
    const struct rule *rule =
        code && code->module ? module_unwind_rule(code->module, host - code->bias, true) : NULL;
    /* On aarch64 such code may have moved sp, but it leaves the frame pointer alone. */
    return rule && rule->kind == RULE_CALLER &&
           (!walker->arch->link || frame_record_find_sp(space, host, rule, walker)) &&
           try_rule(space, rule, walker->arch->preserved, walker);
}

/* What the code since the function's start adds to what lies ahead. */
static enum outlook outlook_in_function(struct address_space *space, const struct walker *walker,
                                        uint64_t function, struct lookahead ahead)
{
    if (ahead.outlook != OUTLOOK_JUMPS && ahead.outlook != OUTLOOK_FRAMELESS)
        return ahead.outlook;
    enum approach approach = look_from_entry(space, walker, function);
    if (approach == APPROACH_LOSES_SP)
        return OUTLOOK_DOUBTFUL;
    /* A switch in a frame comes after the prologue, and pops nothing. */
    bool is_tail_call = approach == APPROACH_FRAMELESS || ahead.entry_sp > walker_sp(walker);
    return is_tail_call ? OUTLOOK_FRAMELESS : ahead.outlook;
}

/* Returns whether the code that comes next settles how to step, and in `stepped` whether that
 * worked.
 */
static bool try_lookahead(struct address_space *space, uint64_t function, struct walker *walker,
                          bool *stepped)
{
    const struct arch *arch = walker->arch;
    const struct code *code = address_space_code(space, walker_pc(walker));
    uint64_t fp;
    if (!code || !(code->generated || code->is_node) || code->shared || !arch->has_lookahead ||
        hotspot_has_set_frame_pointer(space, walker) || !walker_register(walker, arch->fp, &fp))
        return false;

    struct lookahead ahead = look_ahead(space, walker, fp);
    bool has_prologue = has_passed_prologue(space, function, walker);
    if (function)
        ahead.outlook = outlook_in_function(space, walker, function, ahead);
    bool is_framed = ahead.outlook == OUTLOOK_FRAMED ||
                     (ahead.outlook == OUTLOOK_GOES_ON &&
                      ((ahead.calls && has_prologue) || hotspot_keeps_frames(space, walker)));
    bool is_stub = ahead.outlook == OUTLOOK_JUMPS && function && !has_prologue;
    struct walker entry = *walker;
    entry.values[arch->sp] = ahead.entry_sp;

    *stepped = false;
    if (is_framed)
        *stepped = try_rule(space, arch->frame_pointer_rule, REGISTER_BIT(arch->fp), walker);
    else if ((ahead.outlook == OUTLOOK_FRAMELESS || is_stub) &&
             (*stepped = try_rule(space, arch->frameless_rule, REGISTER_BIT(arch->fp), &entry)))
        *walker = entry;
    return *stepped || ahead.outlook >= OUTLOOK_DOUBTFUL;
}

/* Returns whether the instructions settle how to step, and in `stepped` whether that worked. They
 * prove it for code that keeps to the ABI. Hand-written code need not, so the stack has to bear the
 * proof out; and V8's builtins are known not to. */
static bool try_proof(struct address_space *space, struct walker *walker, bool *stepped)
{
    uint64_t pc = walker_pc(walker);
    const struct code *code = address_space_code(space, pc - !walker->interrupted);
    if (!code || !code->module || code->is_node || walker->sp_is_bound)
        return false;
    const struct rule *rule =
        module_proved_rule(code->module, pc - code->bias, walker->interrupted);
    if (!rule)
        return false;
    struct walker caller = *walker;
    *stepped = walker_step(&caller, rule);
    /* An address in no known code is the next frame's to report: the maps may be out of date. */
    if (*stepped && address_space_code(space, walker_pc(&caller) - 1) &&
        !is_return_address(space, walker_pc(&caller)))
        return false;
    *walker = caller;
    return true;
}

bool infer_caller(const struct unwinder *unwinder, const struct registers *registers,
                  struct walker *walker)
{
    struct address_space *space = unwinder->space;
    const struct arch *arch = walker->arch;
    bool stepped;
    if (try_proof(space, walker, &stepped))
        return stepped;

    uint64_t pc = walker_pc(walker);
    uint64_t function = address_space_function_start(space, pc - !walker->interrupted);
    walker_fail(walker, UNWIND_NO_RULE, pc); /* unless a step below gives a better reason */

    if (walker->interrupted) {
        struct code_window code = address_space_code_window(space, pc);
        enum landmark landmark = arch->landmark(&code);
        if (landmark == LANDMARK_CLONE && pc == registers->values[arch->pc] &&
            arch->is_new_thread(registers))
            return walker_fail(walker, UNWIND_ROOT, 0);
        /* A pc of 0 comes from a call through a null pointer. */
        bool frameless = landmark == LANDMARK_CLONE || landmark == LANDMARK_FRAMELESS ||
                         pc == function || pc == 0;
        if (frameless && try_rule(space, arch->frameless_rule, arch->preserved, walker))
            return true;
        if (landmark == LANDMARK_HALF_FRAME)
            return try_rule(space, arch->half_frame_rule, arch->preserved, walker);
        if (try_lookahead(space, function, walker, &stepped))
            return stepped;
    }
    return try_jit_host(unwinder, walker) || try_frame_pointer(space, function, walker);
}

bool infer_caller_without_register(struct address_space *space, struct walker *walker)
{
    struct walker caller = *walker;
    bool stepped;
    if (!try_proof(space, &caller, &stepped) || !stepped)
        return false;
    *walker = caller;
    walker->assumed = true;
    return true;
}
