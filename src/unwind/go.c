#include "unwind/go.h"

#include "symbols/go_rules.h"
#include "symbols/unwind_rules.h"

struct step {
    const struct unwinder *unwinder;
    const struct code *code;
    const struct go_rule *rule;
    struct go_walk *walk;
    struct walker *walker;
};

/* NULL unless `pc` is a return address in Go's code, in a function that isn't a root. */
static const struct go_rule *rule_at(const struct step *step, uint64_t pc)
{
    const struct rule *rule = module_unwind_rule(step->code->module, pc - step->code->bias, false);
    return rule->kind == RULE_GO ? container_of(rule, struct go_rule, rule) : NULL;
}

static bool returns_from_this_function(const struct step *step, uint64_t pc)
{
    struct code_window code = address_space_code_window(step->unwinder->space, pc);
    return step->walker->arch->call_target(&code, pc) == step->rule->function + step->code->bias;
}

/* Puts the walker into a frame that no rule leads to. */
static bool land(struct walker *walker, uint64_t pc, uint64_t sp)
{
    const struct arch *arch = walker->arch;
    walker->values[arch->pc] = pc;
    walker->values[arch->sp] = sp;
    walker->known = REGISTER_BIT(arch->pc) | REGISTER_BIT(arch->sp);
    walker->saved = 0;
    walker->interrupted = false;
    return true;
}

/* Beyond the copy of the stack. */

/* Which of the kernel's return addresses it read from the frame record at `record`. Those before it
 * must be in the copy too, and agree. */
static bool find_in_chain(const struct step *step, uint64_t record, size_t *index)
{
    const struct frame_chain *chain = step->unwinder->chain;
    uint64_t fp = chain ? chain->first_record : 0;
    for (*index = 0; chain && *index < chain->returns.count; ++*index) {
        uint64_t words[2];
        if (fp == record)
            return true;
        if (!memory_read(step->walker->memory, fp, sizeof words, words) ||
            words[1] != chain->returns.items[*index])
            return false;
        fp = words[0];
    }
    return false;
}

/* The return address in a frame record. If that is known only from the chain, `*next_in_chain` is
 * where the chain goes on; else it is 0. */
static bool read_return(const struct step *step, uint64_t record, uint64_t *pc,
                        size_t *next_in_chain)
{
    size_t index = step->walk->next_in_chain;
    *pc = *next_in_chain = 0;
    if (!index && walker_word(step->walker, record + sizeof record, pc))
        return true;
    if ((!index && !find_in_chain(step, record, &index)) ||
        index >= step->unwinder->chain->returns.count)
        return walker_fail(step->walker, UNWIND_NEEDS_MEMORY, record);
    *pc = step->unwinder->chain->returns.items[index];
    *next_in_chain = index + 1;
    return true;
}

/* The chain has no gap as long as every function in it has a frame record, which Go's table tells.
 * C has no such table. */
static bool step_along_chain(const struct step *step, uint64_t sp)
{
    const struct go_rule *rule = step->rule;
    struct walker *walker = step->walker;
    uint64_t pc, record = sp + (uint64_t)rule->record_offset;
    if (!rule->has_record || rule->role != GO_ORDINARY)
        return walker_fail(walker, UNWIND_NEEDS_MEMORY, sp);
    if (!read_return(step, record, &pc, &step->walk->next_in_chain))
        return false;
    const struct rule *next = module_unwind_rule(step->code->module, pc - step->code->bias, false);
    struct code_window code = address_space_code_window(step->unwinder->space, pc);
    if (next->kind != RULE_ROOT && (next->kind != RULE_GO || !walker->arch->follows_call(&code)))
        return walker_fail(walker, UNWIND_NEEDS_MEMORY, record);
    walker->assumed = true;
    return land(walker, pc, sp + (uint64_t)rule->by_table.cfa.offset);
}

/* On one stack. */

static bool step_by_table(const struct go_rule *rule, struct walker *walker)
{
    const struct arch *arch = walker->arch;
    uint64_t fp = walker->values[arch->fp];
    /* In a prologue or an epilogue the record is unwritten, and the register is the caller's. */
    bool keeps_fp = walker->interrupted && rule->role == GO_ORDINARY &&
                    (walker->known & REGISTER_BIT(arch->fp)) &&
                    fp != walker_sp(walker) + (uint64_t)rule->record_offset;
    if (!walker_step(walker, &rule->by_table))
        return false;
    /* Go preserves no other register for its caller. */
    uint64_t kept = REGISTER_BIT(arch->pc) | REGISTER_BIT(arch->sp) | REGISTER_BIT(arch->fp);
    walker->known &= kept;
    walker->saved &= kept;
    if (keeps_fp) {
        walker->values[arch->fp] = fp;
        walker->known |= REGISTER_BIT(arch->fp);
        walker->saved &= ~REGISTER_BIT(arch->fp);
    }
    walker->interrupted = rule->role == GO_INJECTED;
    return true;
}

/* For a function that may have moved sp: it hasn't, if its table leads to a call of it. */
static bool try_table(const struct step *step)
{
    struct walker caller = *step->walker;
    if (!step_by_table(step->rule, &caller) ||
        !returns_from_this_function(step, walker_pc(&caller)))
        return false;
    *step->walker = caller;
    return true;
}

/* From one stack to another. */

static bool cross_by_own_record(const struct step *step, uint64_t record)
{
    const struct go_rule *rule = step->rule;
    struct walker *walker = step->walker;
    uint64_t pc, sp = record - (uint64_t)rule->record_offset;
    if (!read_return(step, record, &pc, &step->walk->next_in_chain))
        return false;
    if (!returns_from_this_function(step, pc))
        return walker_fail(walker, UNWIND_NO_RULE, walker_pc(walker));
    if (rule->role == GO_CALLBACK && sp != walker_sp(walker))
        step->walk->goroutine_sp = walker_sp(walker) + (uint64_t)rule->by_table.cfa.offset;

    land(walker, pc, sp + (uint64_t)rule->by_table.cfa.offset);
    walker->values[walker->arch->fp] = record;
    walker->saved = REGISTER_BIT(walker->arch->fp);
    return true;
}

static bool cross_by_callers_record(const struct step *step, uint64_t record, uint64_t callee)
{
    uint64_t outer, bias = step->code->bias;
    size_t next_in_chain;
    if (!read_return(step, record, &outer, &next_in_chain))
        return false;
    uint64_t pc =
        go_find_skipped_return(step->code->module, step->rule, callee - bias, outer - bias);
    const struct go_rule *caller = pc ? rule_at(step, pc + bias) : NULL;
    if (!caller || !caller->has_record)
        return walker_fail(step->walker, UNWIND_NO_RULE, walker_pc(step->walker));
    return land(step->walker, pc + bias, record - (uint64_t)caller->record_offset);
}

static bool cross(const struct step *step, const struct native_stack *stack)
{
    const struct go_rule *rule = step->rule;
    struct walker *walker = step->walker;
    /* A callback may have moved the goroutine's stack, which C's frame pointers don't follow. */
    if (rule->role == GO_CALLS_C && step->walk->goroutine_sp) {
        land(walker, walker_pc(walker), step->walk->goroutine_sp);
        step->walk->goroutine_sp = 0;
        return step_by_table(rule, walker);
    }
    if (walker->interrupted && try_table(step))
        return true;

    uint64_t fp;
    if (!walker_register(walker, walker->arch->fp, &fp))
        return false;
    walker->assumed |= rule->role == GO_CALLS_C;
    if (rule->has_record)
        return cross_by_own_record(step, fp);
    uint64_t callee =
        walker->interrupted ? 0 : frame_lookup_address(vector_last(&stack->frames) - 1);
    return cross_by_callers_record(step, fp, callee);
}

bool go_step(const struct unwinder *unwinder, const struct code *code, const struct rule *rule,
             const struct native_stack *stack, struct go_walk *walk, struct walker *walker)
{
    const struct step step = {unwinder, code, container_of(rule, struct go_rule, rule), walk,
                              walker};
    uint64_t sp = walker_sp(walker);
    if (walk->next_in_chain)
        return step_along_chain(&step, sp);

    switch (step.rule->role) {
    case GO_ORDINARY:
    case GO_INJECTED:
        return step_by_table(step.rule, walker) ||
               (walker->failure == UNWIND_NEEDS_MEMORY && step_along_chain(&step, sp));
    case GO_SCHEDULES:
        /* The goroutine may be running on another thread by now. */
        if (!walker->interrupted)
            return walker_fail(walker, UNWIND_ROOT, 0);
        return try_table(&step) || walker_fail(walker, UNWIND_NO_RULE, walker_pc(walker));
    default:
        return cross(&step, stack);
    }
}

bool go_is_under_signal(const struct unwinder *unwinder, const struct native_stack *stack)
{
    return unwinder->chain && unwinder->chain->returns.count && stack->frames.count > 1 &&
           vector_last(&stack->frames)[-1].signal_trampoline &&
           address_space_runs_go(unwinder->space);
}
