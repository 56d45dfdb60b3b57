#include "unwind/frame_record.h"

#include "symbols/code.h"

enum { LONGEST_PROLOGUE = 256 };

bool frame_record_is_own(struct walker *walker, uint64_t function, uint64_t fp)
{
    uint64_t link, saved_link;
    if (!walker->arch->link || !walker->interrupted)
        return true;
    if (!walker_register(walker, walker->arch->link, &link) ||
        !walker_word(walker, fp + sizeof fp, &saved_link))
        return false;
    /* It has saved the link register, or a call of its own has changed that since. */
    link &= walker->address_mask;
    return link == (saved_link & walker->address_mask) ||
           (function && link > function && link <= walker_pc(walker));
}

bool frame_record_has_prologue(struct address_space *space, uint64_t function,
                               const struct walker *walker)
{
    char start[LONGEST_PROLOGUE];
    uint64_t size = walker_pc(walker) - function;
    if (!function)
        return false;
    size =
        address_space_read_code(space, function, size < sizeof start ? size : sizeof start, start);
    return walker->arch->sets_frame_pointer((struct str){start, size});
}

/* The frame pointer points to where the rule says that it was saved, which gives the frame's base.
 */
bool frame_record_find_sp(struct address_space *space, uint64_t address, const struct rule *rule,
                          struct walker *walker)
{
    const struct arch *arch = walker->arch;
    if (!rule->cfa.expression && rule->cfa.source == arch->fp)
        return true;
    struct walker owner = *walker;
    owner.values[arch->pc] = address;
    for (size_t i = 0; i < rule->place_count && !rule->cfa.expression; i++) {
        const struct place *place = &rule->places[i];
        uint64_t fp;
        if (place->number != arch->fp || place->kind != PLACE_AT_CFA || rule->kind != RULE_CALLER ||
            rule->cfa.source != arch->sp ||
            !frame_record_has_prologue(space, address_space_function_start(space, address - 1),
                                       &owner) ||
            !walker_register(walker, arch->fp, &fp))
            continue;
        uint64_t sp = fp - (uint64_t)place->offset - (uint64_t)rule->cfa.offset;
        if (sp < walker_sp(walker))
            break;
        walker->values[arch->sp] = sp;
        return true;
    }
    return walker_fail(walker, UNWIND_NO_RULE, walker_pc(walker));
}
