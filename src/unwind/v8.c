#include "unwind/v8.h"

#include "symbols/code.h"
#include "unwind/lookahead.h"

/* Below its record, a frame has a tagged pointer to its context, or twice the number of its type.
 */
static bool has_frame_header(struct walker *walker, uint64_t fp)
{
    enum { POINTER_TAG = 1, MOST_TYPES = 64 };
    uint64_t word;
    if (fp <= walker_sp(walker) || !walker_word(walker, fp - sizeof word, &word))
        return false;
    return word < 2 * MOST_TYPES ? word && word % 2 == 0 : word % sizeof word == POINTER_TAG;
}

bool v8_has_set_frame_pointer(struct address_space *space, struct walker *walker)
{
    const struct code *code = address_space_code(space, walker_pc(walker));
    struct walker copy = *walker;
    uint64_t fp;
    if (!code || code->shared || !walker_register(&copy, copy.arch->fp, &fp))
        return false;
    /* A builtin may call without a frame. What it does after the call shows whether it has one. */
    if (code->is_node)
        return copy.arch->has_lookahead && look_ahead(space, &copy, fp).outlook == OUTLOOK_FRAMED;
    return code->generated && address_space_jit(space).kind == JIT_NODE &&
           has_frame_header(&copy, fp);
}
