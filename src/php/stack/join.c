/* PHP frames hold no C addresses, so the two stacks are matched by their order. Each time C code
 * calls PHP code, it starts one more interpreter loop (execute_ex) and flags the frame that it
 * pushes; PHP code that calls PHP code stays in the same loop. A builtin is a C function. */
#include "php/process.h"
#include "php/stack/thread.h"

enum code_kind {
    CODE_OTHER,
    CODE_LOOP,     /* execute_ex */
    CODE_JIT,      /* runs on an interpreter loop's C frame, and so counts as a loop */
    CODE_LAUNCHER, /* calls a loop, or a builtin */
    CODE_DISPATCH, /* other code that only leads from one PHP frame to the next */
    CODE_LOADER,   /* finds, opens or compiles the code for an include or an eval */
    CODE_NAMELESS, /* in PHP's own file, without a symbol */
};

struct joiner {
    struct php_process *php;
    const struct php_stack *stack;
    const uint64_t *addresses;
    uint8_t *kinds;
    size_t left; /* native frames not yet placed; they are taken from the root */
    bool fold;
    mixed_stack *mixed;
};

static const struct location *locate(const struct php_process *php, uint64_t address)
{
    return address_space_locate(php->space, address, DETAIL_NAMES);
}

static enum code_kind kind_of_name(struct str name)
{
    static const struct {
        const char *name;
        enum code_kind kind;
    } known[] = {
        {"execute_ex", CODE_LOOP},
        {"zend_execute", CODE_LAUNCHER},
        {"zend_call_function", CODE_LAUNCHER},
        {"zend_generator_resume", CODE_LAUNCHER},
        {"zend_call_known_function", CODE_DISPATCH},
        {"zend_call_known_function_ex", CODE_DISPATCH},
        {"execute_internal", CODE_DISPATCH},
        {"dtrace_execute_ex", CODE_DISPATCH},
        {"dtrace_execute_internal", CODE_DISPATCH},
        {"zend_include_or_eval", CODE_LOADER},
        {"compile_filename", CODE_LOADER},
        {"compile_file", CODE_LOADER},
        {"compile_string", CODE_LOADER},
        {"php_resolve_path", CODE_LOADER},
        {"zend_stream_open", CODE_LOADER},
        {"php_stream_open_for_zend_ex", CODE_LOADER},
    };
    name = str_next(&name, '.'); /* execute_ex.cold */
    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        if (str_equal(name, str_of(known[i].name)))
            return known[i].kind;
    bool handles_op = str_contains(name, STR("_SPEC")) &&
                      (str_starts_with(name, STR("ZEND_")) || str_starts_with(name, STR("zend_")));
    return handles_op ? CODE_DISPATCH : CODE_OTHER;
}

static enum code_kind kind_of_code(const struct php_process *php, uint64_t address)
{
    const struct exported_symbol *loop = &php->build.execute_ex;
    if (address - loop->address < loop->size)
        return CODE_LOOP;
    const struct location *location = locate(php, address);
    if (!location->module.size || str_starts_with(location->module, STR("/dev/zero")))
        return CODE_JIT;
    if (!str_equal(location->module, loop->module))
        return CODE_OTHER;
    struct str name = location->frames[location->frame_count - 1].function;
    return name.size ? kind_of_name(name) : CODE_NAMELESS;
}

static uint8_t *classify(struct php_process *php, struct native_addresses native)
{
    php->native_kinds.count = 0;
    for (size_t i = 0; i < native.count; i++) {
        uint64_t address = native.addresses[i];
        uint32_t kind = id_map_get(&php->code_kinds, address);
        if (kind == NO_ID) {
            kind = kind_of_code(php, address);
            id_map_set(&php->code_kinds, address, kind);
        }
        vector_push(&php->native_kinds, (uint8_t)kind);
    }
    /* If unwinding ended in generated code, that may be a regular expression's and not PHP's. */
    if (native.count && *vector_last(&php->native_kinds) == CODE_JIT)
        *vector_last(&php->native_kinds) = CODE_OTHER;
    return php->native_kinds.items;
}

static bool is_loop(uint8_t kind)
{
    return kind == CODE_LOOP || kind == CODE_JIT;
}

static bool needs_loop(const struct frame_role *role)
{
    return role->entered_from_c && !role->builtin;
}

static size_t count_loops(const struct joiner *joiner)
{
    size_t count = 0;
    for (size_t i = 0; i < joiner->left; i++)
        count += is_loop(joiner->kinds[i]);
    return count;
}

static bool same_function(const struct location *a, const struct location *b)
{
    return a->function_offset == b->function_offset && str_equal(a->module, b->module);
}

/* An extension such as Xdebug puts a function of its own before the loop, and PHP then enters that
 * for every call, with no launcher. So each frame of what it first called is a loop. A hook that
 * ends in a tail call leaves no frame of its own. */
static void find_hooked_loops(struct joiner *joiner)
{
    size_t launcher = joiner->left;
    while (launcher > 0 && joiner->kinds[--launcher] != CODE_LAUNCHER)
        continue;
    size_t hook = launcher;
    while (hook > 0 && !str_equal(locate(joiner->php, joiner->addresses[hook - 1])->module,
                                  joiner->php->build.execute_ex.module))
        hook--;
    if (hook == 0 || joiner->kinds[hook - 1] != CODE_NAMELESS ||
        (hook > 1 && joiner->kinds[hook - 2] == CODE_LOOP))
        return;
    const struct location *loop = locate(joiner->php, joiner->addresses[hook - 1]);
    for (size_t i = 0; i < hook; i++)
        if (same_function(loop, locate(joiner->php, joiner->addresses[i])))
            joiner->kinds[i] = CODE_LOOP;
}

/* The compiler moves the interpreter loop's rare paths, such as those that raise warnings, into a
 * separate function, which has no name in a stripped PHP. So if the PHP frames need more loops than
 * were found, a nameless function that a launcher called is taken for one. */
static void find_nameless_loops(struct joiner *joiner, size_t missing)
{
    for (size_t i = joiner->left; missing && i-- > 1;) {
        if (joiner->kinds[i] == CODE_LAUNCHER && joiner->kinds[i - 1] == CODE_NAMELESS &&
            (i < 2 || joiner->kinds[i - 2] != CODE_LOOP)) {
            joiner->kinds[i - 1] = CODE_LOOP;
            missing--;
        }
    }
}

/* The outermost frame still to be placed, outside any further loop, that runs `handler`. */
static bool find_handler(const struct joiner *joiner, uint64_t handler, size_t *index)
{
    const struct location *wanted = locate(joiner->php, handler);
    for (size_t i = joiner->left; i-- > 0 && !is_loop(joiner->kinds[i]);) {
        *index = i;
        if (same_function(wanted, locate(joiner->php, joiner->addresses[i])))
            return true;
    }
    return false;
}

/* Counts the PHP frames, from the leaf, that belong among these native frames. Only the running
 * Fiber's do. If the native stack is cut, only those do whose interpreter loops are in the part
 * that remains. */
static size_t count_joinable(struct joiner *joiner, bool whole)
{
    const struct frame_role *roles = joiner->stack->roles;
    size_t count = 0, needed = 0;
    while (count < joiner->stack->frame_count && !(count && roles[count - 1].starts_fiber))
        needed += needs_loop(&roles[count++]);

    if (needed > count_loops(joiner))
        find_hooked_loops(joiner);
    size_t loops = count_loops(joiner);
    if (needed > loops)
        find_nameless_loops(joiner, needed - loops);
    if (whole)
        return count;
    loops = count_loops(joiner);
    size_t covered = 0;
    while (covered < count && loops)
        loops -= needs_loop(&roles[covered++]);
    return covered;
}

static bool is_dispatch(const struct joiner *joiner, size_t index)
{
    uint8_t kind = joiner->kinds[index];
    if (kind != CODE_NAMELESS)
        return kind != CODE_OTHER && kind != CODE_LOADER;
    /* What a loop calls directly is the handler of an instruction. */
    return index + 1 < joiner->php->native_kinds.count && is_loop(joiner->kinds[index + 1]);
}

/* Places native frames until only `left` remain. */
static void place_native(struct joiner *joiner, size_t left)
{
    while (joiner->left > left) {
        size_t index = --joiner->left;
        if (!joiner->fold || !is_dispatch(joiner, index))
            vector_push(joiner->mixed, (struct mixed_frame){.index = (uint32_t)index});
    }
}

/* Only the leaf can be in C code that has yet to start its loop. Any other frame's loop was just
 * not recognised, and the C frames that remain are not its callers. */
static void place_up_to_loop(struct joiner *joiner, bool is_leaf)
{
    size_t left = joiner->left;
    while (left > 0 && !is_loop(joiner->kinds[--left]))
        continue;
    if (is_leaf || (joiner->left && is_loop(joiner->kinds[left])))
        place_native(joiner, left);
}

/* Places native frames up to a builtin's C function. If that function ended in a tail call it has
 * left no frame, and the builtin then goes just after its caller. */
static void place_up_to_builtin(struct joiner *joiner, const struct frame_role *role)
{
    size_t index;
    if (find_handler(joiner, role->handler, &index)) {
        joiner->kinds[index] = CODE_DISPATCH;
        place_native(joiner, index);
        return;
    }
    for (size_t i = joiner->left; role->entered_from_c && i-- > 0 && !is_loop(joiner->kinds[i]);) {
        if (joiner->kinds[i] == CODE_LAUNCHER) {
            place_native(joiner, i);
            return;
        }
    }
}

/* The line from the registers is right if the innermost loop is the interpreter and not JIT code.
 * The saved one is right if that loop is loading a file, since PHP saves its place before it does.
 * Within a launcher, though, the leaf may be a call that the loader makes. */
static uint32_t find_leaf_line(const struct joiner *joiner)
{
    const struct php_stack *stack = joiner->stack;
    bool loads = false, launches = false;
    size_t index = 0;
    for (; index < joiner->left && !is_loop(joiner->kinds[index]); index++) {
        loads |= joiner->kinds[index] == CODE_LOADER;
        launches |= joiner->kinds[index] == CODE_LAUNCHER;
    }
    if (index == joiner->left)
        return 0;
    if (stack->line_in_register && joiner->kinds[index] == CODE_LOOP)
        return stack->line_in_register;
    return loads && !launches ? stack->saved_line : 0;
}

static void reverse(mixed_stack *mixed)
{
    for (size_t i = 0, j = mixed->count; i + 1 < j--; i++) {
        struct mixed_frame frame = mixed->items[i];
        mixed->items[i] = mixed->items[j];
        mixed->items[j] = frame;
    }
}

void php_join(const struct php_stack *stack, struct native_addresses native, bool fold,
              mixed_stack *mixed)
{
    struct joiner joiner = {
        .php = stack->process,
        .stack = stack,
        .addresses = native.addresses,
        .kinds = classify(stack->process, native),
        .left = native.count,
        .fold = fold && stack->frame_count > 0,
        .mixed = mixed,
    };
    size_t joinable = count_joinable(&joiner, native.whole);
    uint32_t leaf_line = find_leaf_line(&joiner);

    mixed->count = 0;
    for (size_t i = stack->frame_count; i-- > 0;) {
        const struct frame_role *role = &stack->roles[i];
        if (role->builtin && (i < joinable || (i == 0 && joinable == 0)))
            place_up_to_builtin(&joiner, role);
        else if (i < joinable && needs_loop(role))
            place_up_to_loop(&joiner, i == 0);
        uint32_t line = i == 0 && leaf_line ? leaf_line : stack->frames[i].line;
        vector_push(mixed,
                    (struct mixed_frame){.is_php = true, .index = (uint32_t)i, .line = line});
    }
    place_native(&joiner, 0);
    reverse(mixed);
}
