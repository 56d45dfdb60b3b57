#include "php/stack/verifier.h"

enum { CONVINCING_REPEATS = 5 };

enum link { LINK_PROVEN, LINK_UNPROVEN, LINK_WRONG };

/* The link from the frame at `index` to its caller. */
static enum link judge_link(struct verifier *verifier, const struct php_function *functions,
                            size_t index)
{
    const struct vm_copy *vm = verifier->vm;
    const struct vm_frame *frame = &vm->frames.items[index];
    const struct php_function *callee = &functions[index], *caller = callee + 1;
    /* A closure may be freed, and another made in its place, before it is read. */
    if (callee->closure_cache && callee->closure_cache != frame->cache)
        return LINK_WRONG;
    if (index + 1 == vm->frames.count) /* few roots are anything but a script */
        return callee->kind == FUNCTION_SCRIPT ? LINK_UNPROVEN : LINK_WRONG;
    if (frame->entered_from_c || !frame->function || caller->kind == FUNCTION_HIDDEN)
        return LINK_UNPROVEN;
    if (!function_has_op(caller, &vm->build->layout, frame[1].op))
        return LINK_WRONG;
    /* Files and the hooks of properties ($name::get) are entered by other instructions. */
    if (callee->kind == FUNCTION_SCRIPT || str_starts_with(callee->bare_name, STR("$")))
        return LINK_UNPROVEN;
    if (index >= vm->moving && index >= VOLATILE_FRAMES)
        return LINK_PROVEN; /* it isn't moving, so skip the cost of reading its code */
    enum call_verdict verdict =
        call_sites_judge(&verifier->call_sites, verifier->functions, caller, frame[1].op, callee);
    return verdict == CALL_NAMED      ? LINK_PROVEN
           : verdict == CALL_POSSIBLE ? LINK_UNPROVEN
                                      : LINK_WRONG;
}

/* Whether the frame's address was recently seen to change. A loop can be quick enough to change a
 * frame and change it back between the two copies. The copies do catch such a loop more often than
 * not, and the address is then distrusted for the next few reads. */
static bool changed_recently(struct verifier *verifier, size_t index)
{
    const struct vm_copy *vm = verifier->vm;
    if (index >= VOLATILE_FRAMES && index >= vm->changed)
        return false;
    uint64_t address = vm->frames.items[index].address;
    uint8_t *distrust = &verifier->distrust[address / 16 % ARRAY_SIZE(verifier->distrust)];
    bool distrusted = *distrust > 0;
    *distrust = index < vm->changed ? CONVINCING_REPEATS : *distrust - distrusted;
    return distrusted;
}

/* Whether the frame may have returned already, though it was never seen to change. That is so for a
 * leaf whose saved instruction is its `return`. It is also so for a generator, which still points
 * to its last caller while it is suspended. */
static bool may_have_returned(const struct verifier *verifier, const struct php_function *functions,
                              size_t index)
{
    const struct php_layout *layout = &verifier->vm->build->layout;
    const struct vm_frame *frame = &verifier->vm->frames.items[index];
    if (frame->generator)
        return index < VOLATILE_FRAMES;
    return index == 0 && functions->kind == FUNCTION_USER &&
           function_has_op(functions, layout, frame->op) &&
           read_u8(verifier->vm->reads, frame->op + layout->op_code) == layout->op_return;
}

/* Whether the chain from `first` to the root has been the same in enough reads in a row. It is then
 * accepted as standing still, however odd it looks. */
static bool chain_has_repeated(struct verifier *verifier, size_t first)
{
    const struct vm_copy *vm = verifier->vm;
    uint64_t chain = 0;
    for (size_t i = first; i < vm->frames.count; i++) {
        const struct vm_frame *frame = &vm->frames.items[i];
        uint64_t parts[] = {chain, frame->address, frame->function, i > first ? frame->op : 0};
        chain = hash_bytes(parts, sizeof parts);
    }
    if (chain != verifier->doubted_chain)
        verifier->repeats = 0;
    verifier->doubted_chain = chain;
    verifier->repeats += verifier->repeats < CONVINCING_REPEATS;
    return verifier->repeats == CONVINCING_REPEATS;
}

bool verifier_accepts(struct verifier *verifier, const struct php_function *functions)
{
    size_t count = verifier->vm->frames.count, first_doubt = count;
    bool holds = true;
    verifier->unproven = 0;
    for (size_t i = count; holds && i-- > 0;) {
        enum link link = judge_link(verifier, functions, i);
        if (link == LINK_PROVEN)
            continue;
        bool doubtful = link == LINK_WRONG || changed_recently(verifier, i) ||
                        may_have_returned(verifier, functions, i);
        if (!verifier->unproven && (doubtful || i < verifier->vm->moving))
            verifier->unproven = i + 1;
        if (i < verifier->vm->moving)
            holds = false;
        else if (doubtful)
            first_doubt = i;
    }
    if (first_doubt < count)
        return chain_has_repeated(verifier, first_doubt) && holds;
    verifier->repeats = 0;
    return holds;
}
