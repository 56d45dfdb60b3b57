#include "unwind/hotspot.h"

#include "symbols/code.h"

/* A method has at most 65,535 locals, which lie between its frame and its caller's. */
enum { LARGEST_LOCALS = 1 << 20 };

bool hotspot_made(struct address_space *space, uint64_t address)
{
    const struct code *code = address_space_code(space, address);
    return code && code->generated && !code->shared && address_space_jit(space).kind == JIT_HOTSPOT;
}

/* The interpreter keeps its caller's sp just below the frame record. */
static bool has_interpreter_frame(struct walker *walker)
{
    struct walker copy = *walker;
    uint64_t fp, caller_sp;
    return walker_register(&copy, copy.arch->fp, &fp) && fp > walker_sp(&copy) &&
           walker_word(&copy, fp - sizeof fp, &caller_sp) && caller_sp > fp &&
           caller_sp - fp < LARGEST_LOCALS && caller_sp % sizeof caller_sp == 0;
}

bool hotspot_returns_to_interpreter(struct address_space *space, struct walker *walker)
{
    if (!hotspot_made(space, walker_pc(walker)))
        return false;
    struct str name = address_space_generated_name(space, walker_pc(walker));
    return (!name.size || str_equal(name, STR("Interpreter"))) && has_interpreter_frame(walker);
}

bool hotspot_keeps_frames(struct address_space *space, const struct walker *walker)
{
    return hotspot_made(space, walker_pc(walker)) && address_space_jit(space).keeps_frame_pointers;
}

bool hotspot_has_set_frame_pointer(struct address_space *space, struct walker *walker)
{
    if (!hotspot_made(space, walker_pc(walker)))
        return false;
    if (!walker->interrupted && address_space_jit(space).keeps_frame_pointers)
        return true;
    /* While the interpreter enters or leaves a method, the frame is that of the caller. If that is
     * interpreted too, the stack is the true one of a moment before or after. */
    return str_equal(address_space_generated_name(space, walker_pc(walker)), STR("Interpreter")) &&
           has_interpreter_frame(walker);
}
