#include "sample/onlooker.h"

#include <zend_generators.h>

enum { MAX_DEPTH = 8192, MAX_ATTEMPTS = 4, MAX_NAME_BYTES = 4096 };

/* One walk over the frames, innermost first. */
struct walk {
    size_t depth;
    bool is_too_deep, bottom_has_cache;
    struct glimpsed_frame frames[MAX_DEPTH];
};

struct onlooker {
    struct stack_copy *oldest, *newest;
    size_t bytes, max_bytes;
    bool is_full;
    /* From a function_copy to its id, for PHP's thread. */
    HashTable ids;
    struct walk walks[2];
};

struct onlooker *onlooker_new(size_t max_bytes)
{
    struct onlooker *onlooker = pemalloc(sizeof *onlooker, true);
    memset(onlooker, 0, offsetof(struct onlooker, walks));
    onlooker->max_bytes = max_bytes;
    zend_hash_init(&onlooker->ids, 0, NULL, NULL, true);
    return onlooker;
}

void onlooker_free(struct onlooker *onlooker)
{
    if (!onlooker)
        return;
    for (struct stack_copy *copy = onlooker->oldest, *next; copy; copy = next) {
        next = copy->next;
        free(copy);
    }
    zend_hash_destroy(&onlooker->ids);
    pefree(onlooker, true);
}

/* Copying */

static bool add_frame(const struct glimpses *glimpses, struct walk *walk,
                      const zend_execute_data *frame, zend_execute_data *copy)
{
    if (walk->depth == MAX_DEPTH || !glimpse_read(glimpses, copy, frame, sizeof *copy))
        return false;
    walk->frames[walk->depth++] = (struct glimpsed_frame){frame, copy->func, copy->opline};
    return true;
}

/* One placeholder stands for all generators that wait in `yield from`. It lies inside the outermost
 * of them. Returns that generator's address, or NULL if the frame is no placeholder. */
static const zend_generator *owner_of_placeholder(const zend_execute_data *frame,
                                                  const zend_execute_data *copy)
{
    const void *owner = (const char *)frame - offsetof(zend_generator, execute_fake);
    return !copy->func && Z_PTR(copy->This) == owner ? owner : NULL;
}

/* Puts the waiting generators in the place of the walk's last frame, their placeholder. Each one's
 * parent is the generator that it waits for. */
static bool expand_placeholder(const struct glimpses *glimpses, struct walk *walk,
                               const zend_generator *outermost)
{
    size_t start = --walk->depth;
    const zend_execute_data *running = start > 0 ? walk->frames[start - 1].address : NULL;
    zend_generator generator;
    zend_execute_data copy;
    for (const zend_generator *address = outermost; address; address = generator.node.parent) {
        if (!glimpse_read(glimpses, &generator, address, sizeof generator))
            return false;
        /* One that is just starting to wait has a parent already. */
        if (!generator.node.parent || generator.execute_data == running)
            break;
        if (!add_frame(glimpses, walk, generator.execute_data, &copy))
            return false;
    }
    for (size_t end = walk->depth; start + 1 < end; start++, end--) {
        struct glimpsed_frame outer = walk->frames[start];
        walk->frames[start] = walk->frames[end - 1];
        walk->frames[end - 1] = outer;
    }
    return true;
}

/* The walk is empty unless it reaches the bottom of the stack. */
static void walk_stack(const struct glimpses *glimpses, struct walk *walk)
{
    const zend_execute_data *frame = __atomic_load_n(glimpses->current_frame, __ATOMIC_ACQUIRE);
    zend_execute_data copy;
    walk->is_too_deep = false;
    for (walk->depth = 0; frame; frame = copy.prev_execute_data) {
        bool is_read = add_frame(glimpses, walk, frame, &copy);
        const zend_generator *waiting = is_read ? owner_of_placeholder(frame, &copy) : NULL;
        if (!is_read || (waiting && !expand_placeholder(glimpses, walk, waiting))) {
            walk->is_too_deep = walk->depth == MAX_DEPTH;
            walk->depth = 0;
            return;
        }
        walk->bottom_has_cache = copy.run_time_cache;
    }
}

static const struct glimpsed_frame *from_bottom(const struct walk *walk, size_t index)
{
    return &walk->frames[walk->depth - 1 - index];
}

static bool is_same_call(const struct glimpsed_frame *a, const struct glimpsed_frame *b)
{
    return a->address == b->address && a->function == b->function;
}

/* How many outer frames two walks share. Once a caller has moved on, its callees are others. */
static size_t shared_depth(const struct walk *a, const struct walk *b)
{
    size_t depth = 0;
    while (depth < MIN(a->depth, b->depth) &&
           is_same_call(from_bottom(a, depth), from_bottom(b, depth))) {
        bool has_moved = from_bottom(a, depth)->instruction != from_bottom(b, depth)->instruction;
        depth++;
        if (has_moved)
            break;
    }
    return depth;
}

/* A walk during a call or a return may be a mix of two stacks, so only what the next walk confirms
 * counts. Returns how many outer frames of the first walk that is. */
static size_t walk_steadily(const struct glimpses *glimpses, struct walk walks[2])
{
    size_t depth = 0;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        walk_stack(glimpses, &walks[0]);
        if (walks[0].is_too_deep)
            return 0;
        walk_stack(glimpses, &walks[1]);
        depth = shared_depth(&walks[0], &walks[1]);
        if (depth > 0 && depth == walks[0].depth)
            break;
    }
    return depth;
}

/* A closure or an included file may be freed as soon as it returns. */
static bool is_transient(const struct function_copy *function)
{
    return !function->name || (function->flags & ZEND_ACC_CLOSURE);
}

static bool copy_function(const struct glimpses *glimpses, struct copied_frame *frame)
{
    const zend_function *address = frame->seen.function;
    zend_function function;
    if (!address)
        return true;
    if (!glimpse_read(glimpses, &function, address, sizeof function.common))
        return false;
    if (function.common.fn_flags & ZEND_ACC_CALL_VIA_TRAMPOLINE)
        return true;
    frame->function = (struct function_copy){.name = function.common.function_name,
                                             .scope = function.common.scope,
                                             .type = function.type,
                                             .flags = function.common.fn_flags &
                                                      (ZEND_ACC_CLOSURE | ZEND_ACC_GENERATOR)};
    if (function.type != ZEND_USER_FUNCTION && function.type != ZEND_EVAL_CODE)
        return function.type == ZEND_INTERNAL_FUNCTION;

    zend_op_array code;
    zend_op instruction;
    /* Code that is still being compiled can't be running. */
    if (!glimpse_read(glimpses, &code, address, sizeof code) ||
        !(code.fn_flags & ZEND_ACC_DONE_PASS_TWO))
        return false;
    frame->function.file = code.filename;
    frame->function.first_line = frame->line = code.line_start;
    frame->function.last_line = code.line_end;
    uintptr_t offset = (uintptr_t)frame->seen.instruction - (uintptr_t)code.opcodes;
    if (offset < code.last * sizeof instruction && offset % sizeof instruction == 0 &&
        glimpse_read(glimpses, &instruction, frame->seen.instruction, sizeof instruction))
        frame->line = instruction.lineno;
    return true;
}

/* Returns how many outer frames are as in `last`, which may be NULL. Those cost no system call. */
static size_t fill(struct stack_copy *copy, const struct stack_copy *last,
                   const struct glimpses *glimpses, struct walk walks[2])
{
    size_t same = 0;
    for (size_t i = 0; i < copy->depth; i++) {
        struct copied_frame *frame = &copy->frames[i];
        *frame = (struct copied_frame){.seen = *from_bottom(&walks[0], i)};
        const struct copied_frame *old = last && i < last->depth ? &last->frames[i] : NULL;
        bool is_as_before = old && memcmp(&old->seen, &frame->seen, sizeof frame->seen) == 0;
        if (is_as_before && !is_transient(&old->function))
            *frame = *old;
        else if (!copy_function(glimpses, frame))
            copy->depth = i;
        if (same == i && is_as_before &&
            memcmp(&old->function, &frame->function, sizeof frame->function) == 0)
            same++;
    }
    /* Opcache makes up a frame without callers or a cache for code that it is compiling. That lies
     * on the C stack, so one walk may have read it half overwritten. */
    if (copy->depth > 0 && copy->frames[0].function.file &&
        !(walks[0].bottom_has_cache && walks[1].bottom_has_cache))
        copy->depth = same = 0;
    /* What was read of a transient function holds only if it is still running. */
    if (same < copy->depth)
        walk_stack(glimpses, &walks[1]);
    for (size_t i = same; i < copy->depth; i++) {
        const struct copied_frame *frame = &copy->frames[i];
        if (frame->function.type && is_transient(&frame->function) &&
            (i >= walks[1].depth || !is_same_call(&frame->seen, from_bottom(&walks[1], i))))
            copy->depth = i;
    }
    return same;
}

void onlooker_look(struct onlooker *onlooker, const struct glimpses *glimpses, int64_t tick)
{
    if (onlooker->is_full)
        return;
    size_t depth = walk_steadily(glimpses, onlooker->walks);
    size_t size = sizeof(struct stack_copy) + depth * sizeof(struct copied_frame);
    struct stack_copy *last = onlooker->newest;
    struct stack_copy *copy = onlooker->bytes + size <= onlooker->max_bytes ? malloc(size) : NULL;
    if (!copy) {
        onlooker->is_full = true;
        return;
    }
    *copy = (struct stack_copy){.last_tick = tick, .depth = depth};
    size_t same = fill(copy, last, glimpses, onlooker->walks);
    if (last && same == copy->depth && same == last->depth) {
        last->last_tick = tick;
        free(copy);
        return;
    }
    /* One store adds it, so the list is whole in a child that is forked at any moment. */
    __atomic_store_n(last ? &last->next : &onlooker->oldest, copy, __ATOMIC_RELEASE);
    onlooker->newest = copy;
    onlooker->bytes += size;
}

struct stack_copy *onlooker_collect(struct onlooker *onlooker, bool *was_full)
{
    struct stack_copy *oldest = onlooker->oldest;
    *was_full = onlooker->is_full;
    onlooker->oldest = onlooker->newest = NULL;
    onlooker->bytes = 0;
    return oldest;
}

/* Naming */

/* A private copy of the string at any address, with its flags, or NULL. Release it with free(). */
static zend_string *copy_string(const zend_string *address)
{
    zend_string head;
    if (!glimpse_read(NULL, &head, address, sizeof head) || GC_TYPE(&head) != IS_STRING ||
        ZSTR_LEN(&head) > MAX_NAME_BYTES)
        return NULL;
    size_t size = _ZSTR_STRUCT_SIZE(ZSTR_LEN(&head));
    zend_string *copy = pemalloc(MAX(size, sizeof head), true);
    if (!glimpse_read(NULL, copy, address, size) || ZSTR_VAL(copy)[ZSTR_LEN(&head)] != '\0') {
        free(copy);
        return NULL;
    }
    ZSTR_LEN(copy) = ZSTR_LEN(&head);
    return copy;
}

static bool is_class(const zend_class_entry *address)
{
    const zend_string *name_address;
    if (!glimpse_read(NULL, (void *)&name_address,
                      (const char *)address + offsetof(zend_class_entry, name), sizeof(void *)))
        return false;
    zend_string *name = copy_string(name_address);
    if (!name)
        return false;
    zend_str_tolower(ZSTR_VAL(name), ZSTR_LEN(name));
    bool found = zend_hash_str_find_ptr(EG(class_table), ZSTR_VAL(name), ZSTR_LEN(name)) == address;
    free(name);
    return found;
}

/* The strings of a transient function may have been freed, and their memory used for others. */
static bool is_credible(const struct function_copy *copy, const zend_op_array *code)
{
    const zend_string *name = code->function_name, *file = code->filename;
    if ((copy->name && (!name || (copy->scope && !is_class(copy->scope)))) ||
        (ZEND_USER_CODE(copy->type) && !file))
        return false;
    if (!is_transient(copy))
        return true;
    if (name)
        return ZSTR_IS_INTERNED(name) || strstr(ZSTR_VAL(name), "{closure");
    return copy->type == ZEND_EVAL_CODE || ZSTR_IS_INTERNED(file) ||
           zend_hash_str_exists(&EG(included_files), ZSTR_VAL(file), ZSTR_LEN(file));
}

bool onlooker_identify(struct onlooker *onlooker, struct function_table *table,
                       const struct function_copy *function, bool is_script, uint32_t *id)
{
    *id = FUNCTION_SKIPPED;
    if (!function->name && !function->file)
        return true;
    struct function_copy key = *function;
    key.flags |= is_script;
    const zval *known = zend_hash_str_find(&onlooker->ids, (const char *)&key, sizeof key);
    if (known) {
        *id = (uint32_t)Z_LVAL_P(known);
        return true;
    }
    zend_function stand_in = {
        .op_array = {
            .type = (uint8_t)function->type,
            .fn_flags = function->flags,
            .function_name = copy_string(function->name),
            .scope = (zend_class_entry *)(function->name ? function->scope : NULL),
            .filename = copy_string(function->file),
            .line_start = function->first_line,
            .line_end = function->last_line,
        }};
    bool is_named = is_credible(function, &stand_in.op_array);
    if (is_named) {
        *id =
            is_script ? function_id_of_script(table, &stand_in) : function_id_of(table, &stand_in);
        zval value;
        ZVAL_LONG(&value, *id);
        zend_hash_str_add(&onlooker->ids, (const char *)&key, sizeof key, &value);
    }
    free(stand_in.op_array.function_name);
    free(stand_in.op_array.filename);
    return is_named;
}
