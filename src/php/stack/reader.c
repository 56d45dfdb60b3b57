#include "php/stack/reader.h"

enum {
    MOST_TRIES = 32,
    SAME_DEPTH_TRIES = 6,
    /* Where GCC's builds keep the running frame and instruction on x86-64: r14 and r15. */
    FRAME_REGISTER = 14,
    OP_REGISTER = 15,
};

struct php_reader *php_reader_of_build(const struct php_build *build, struct address_space *space,
                                       struct memory *memory, const struct php_options *options)
{
    struct php_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct php_reader){
        .space = space,
        .build = *build,
        .show_query = options->show_query,
        .skip_lines = options->skip_lines,
        .reads = {.memory = memory},
        .vm = {.build = &reader->build, .reads = &reader->reads},
        .functions = {.layout = &reader->build.layout, .reads = &reader->reads},
        .verifier = {.vm = &reader->vm, .functions = &reader->functions},
    };
    return reader;
}

struct error *php_reader_new(struct address_space *space, struct memory *memory,
                             const struct php_options *options, struct php_reader **reader)
{
    struct php_build build;
    bool found;
    struct error *error = php_build_find(space, memory, options->layout_path, &build, &found);
    *reader = found && !error ? php_reader_of_build(&build, space, memory, options) : NULL;
    return error;
}

struct error *php_options_check(const struct php_options *options)
{
    struct php_layout layout;
    return options->layout_path ? php_layout_load(options->layout_path, &layout) : NULL;
}

void php_reader_free(struct php_reader *reader)
{
    if (!reader)
        return;
    read_cache_deinit(&reader->reads);
    vm_copy_deinit(&reader->vm);
    function_table_deinit(&reader->functions);
    call_sites_deinit(&reader->verifier.call_sites);
    request_text_deinit(&reader->request_text);
    vector_deinit(&reader->unknown_functions);
    vector_deinit(&reader->unknown_frames);
    vector_deinit(&reader->frame_functions);
    vector_deinit(&reader->frames);
    vector_deinit(&reader->roles);
    id_map_deinit(&reader->code_kinds);
    vector_deinit(&reader->native_kinds);
    free(reader);
}

/* Drops what was learnt in another request, and returns whether this one was seen before. Only its
 * start time tells a request from the next, so one that has none is never taken for the last. */
static bool follow_request(struct php_reader *reader)
{
    const struct request_globals *now = &reader->vm.request;
    bool same = request_globals_equal(now, &reader->known_request);
    bool full = function_table_is_full(&reader->functions);
    if (same && now->time > 0 && !full)
        return true;
    if (full)
        function_table_deinit(&reader->functions);
    function_table_forget(&reader->functions);
    call_sites_deinit(&reader->verifier.call_sites);
    reader->request_is_read = false;
    reader->known_request = *now;
    return same;
}

/* Fills in the functions that are known, and lists the others. */
static void find_known_functions(struct php_reader *reader)
{
    static const struct php_function none = {.kind = FUNCTION_HIDDEN};
    reader->frame_functions.count = reader->unknown_functions.count = 0;
    reader->unknown_frames.count = 0;
    vector_each (frame, &reader->vm.frames) {
        const struct php_function *known = function_table_find(&reader->functions, frame->function);
        if (frame->function && !known) {
            vector_push(&reader->unknown_functions, frame->function);
            vector_push(&reader->unknown_frames, reader->frame_functions.count);
        }
        vector_push(&reader->frame_functions, known ? *known : none);
    }
}

static bool learn_function(struct php_reader *reader, size_t index)
{
    uint64_t address = reader->vm.frames.items[index].function;
    struct php_function *function = &reader->frame_functions.items[index];
    const struct php_function *known = function_table_find(&reader->functions, address);
    if (known) { /* from further down a recursion */
        *function = *known;
        return true;
    }
    if (!function_table_read(&reader->functions, address, function))
        return false;
    if (function->lasting && index >= reader->vm.moving)
        function_table_keep(&reader->functions, address, function);
    return true;
}

static bool find_functions(struct php_reader *reader)
{
    find_known_functions(reader);
    function_table_prefetch(&reader->functions, reader->unknown_functions.items,
                            reader->unknown_functions.count);
    for (size_t i = reader->unknown_frames.count; i-- > 0;)
        if (!learn_function(reader, reader->unknown_frames.items[i]))
            return false;
    return true;
}

static bool runs_ops(const struct php_function *function)
{
    return function->kind == FUNCTION_USER || function->kind == FUNCTION_SCRIPT;
}

/* What was fetched after the vm belongs with it only if the request has lasted, and with it
 * a leaf whose function could be gone by now and has no saved instruction to vouch for it. */
static bool late_reads_hold(struct php_reader *reader)
{
    const struct vm_copy *vm = &reader->vm;
    if (!reader->reads.fetched_late)
        return true;
    const struct vm_frame *leaf = vm->frames.items;
    const struct php_function *function = reader->frame_functions.items;
    bool doubtful = vm->frames.count && runs_ops(function) && !function->lasting &&
                    !function_has_op(function, &reader->build.layout, leaf->op);
    return vm_copy_still_holds(vm, doubtful ? leaf : NULL);
}

static uint32_t line_of(struct php_reader *reader, const struct php_function *function, uint64_t op)
{
    if (reader->skip_lines || !function_has_op(function, &reader->build.layout, op))
        return 0;
    uint32_t line = read_u32(&reader->reads, op + reader->build.layout.op_line);
    return line >= function->first_line && line <= function->last_line ? line : 0;
}

static void prefetch_lines(struct php_reader *reader)
{
    const struct php_layout *layout = &reader->build.layout;
    for (size_t i = 1; !reader->skip_lines && i < reader->vm.frames.count; i++) {
        uint64_t op = reader->vm.frames.items[i].op;
        if (function_has_op(&reader->frame_functions.items[i], layout, op))
            read_cache_prefetch(&reader->reads, op + layout->op_line, sizeof(uint32_t));
    }
}

static void list_frame(struct php_reader *reader, size_t index)
{
    const struct vm_frame *frame = &reader->vm.frames.items[index];
    const struct php_function *function = &reader->frame_functions.items[index];
    bool is_main = function->kind == FUNCTION_SCRIPT && !frame->caller;
    vector_push(&reader->frames, (struct php_frame){
                                     .function = is_main ? STR("main()") : function->name,
                                     .file = function->file,
                                     .line = index > 0 ? line_of(reader, function, frame->op) : 0,
                                     .first_line = function->first_line,
                                 });

    /* Generators that delegate share one entry from C with the one that runs. */
    bool delegated = index + 1 < reader->vm.frames.count && frame[1].delegating;
    vector_push(&reader->roles, (struct frame_role){
                                    .builtin = function->kind == FUNCTION_BUILTIN,
                                    .entered_from_c = frame->entered_from_c && !delegated,
                                    .handler = function->handler,
                                });
}

static void list_frames(struct php_reader *reader)
{
    const struct php_function *functions = reader->frame_functions.items;
    size_t count = reader->vm.frames.count;
    prefetch_lines(reader);
    reader->frames.count = reader->roles.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (functions[i].kind != FUNCTION_HIDDEN)
            list_frame(reader, i);
        else if (reader->roles.count && i + 1 < count &&
                 str_starts_with(functions[i + 1].name, STR("Fiber::")))
            vector_last(&reader->roles)->starts_fiber = true;
    }
}

/* Other C code uses these registers for its own ends, and JIT code lets the second fall behind. */
static void take_line_from_registers(struct php_reader *reader, const struct registers *registers)
{
    uint64_t needed = UINT64_C(1) << FRAME_REGISTER | UINT64_C(1) << OP_REGISTER;
    const struct php_function *function = reader->frame_functions.items;
    if (!reader->frames.count || !runs_ops(function) || (registers->known & needed) != needed ||
        registers->values[FRAME_REGISTER] != reader->vm.frames.items[0].address)
        return;
    reader->line_in_register = line_of(reader, function, registers->values[OP_REGISTER]);
    const struct exported_symbol *loop = &reader->build.execute_ex;
    if (registers->values[arch.pc] - loop->address < loop->size)
        reader->frames.items[0].line = reader->line_in_register;
}

static void read_request(struct php_reader *reader)
{
    request_read(&reader->vm, reader->show_query, &reader->request_text, &reader->request);
}

/* Reads the request's text as it is now, and returns a hash that is never 0. */
static uint64_t reread_request(struct php_reader *reader)
{
    read_cache_forget(&reader->reads);
    read_request(reader);
    struct str script = reader->request.script, uri = buffer_str(&reader->request_text.sent_uri);
    return (hash_bytes(script.data, script.size) * 31 + hash_bytes(uri.data, uri.size)) | 1;
}

static bool finish_frames(struct php_reader *reader, bool may_move)
{
    list_frames(reader);
    if (!reader->request_is_read)
        read_request(reader);
    reader->request_is_read = true;
    return !may_move || late_reads_hold(reader);
}

static bool drop_unproven_frames(struct php_reader *reader)
{
    size_t dropped = reader->verifier.unproven, kept = reader->vm.frames.count - dropped;
    if (kept == 0)
        return false;
    for (size_t i = 0; i < kept; i++) {
        reader->vm.frames.items[i] = reader->vm.frames.items[dropped + i];
        reader->frame_functions.items[i] = reader->frame_functions.items[dropped + i];
    }
    reader->vm.frames.count = reader->frame_functions.count = kept;
    return true;
}

/* `*has_callers` says that the listed frames are the proven callers of an earlier try. */
static bool read_frames(struct php_reader *reader, bool may_move, bool *has_callers)
{
    if (!vm_copy_walk(&reader->vm) || !find_functions(reader))
        return false;
    if (!may_move || verifier_accepts(&reader->verifier, reader->frame_functions.items)) {
        *has_callers = false;
        return finish_frames(reader, may_move);
    }
    if (!*has_callers)
        *has_callers = drop_unproven_frames(reader) && finish_frames(reader, may_move);
    return false;
}

static enum php_state read_with_retries(struct php_reader *reader, bool may_move)
{
    struct vm_copy *vm = &reader->vm;
    uint64_t first_leaf = 0, request_before = 0;
    unsigned misses = 0;
    bool has_callers = false;
    /* Even a stack that stands still may have left the place where the first try looks. */
    for (unsigned tries = may_move ? MOST_TRIES : 2; tries > 0; tries--) {
        bool taken = vm_copy_take(vm, may_move);
        bool request_lasted = follow_request(reader) || !may_move;
        has_callers &= reader->request_is_read; /* else what they refer to was just forgotten */
        if (taken && !vm->in_request)
            return PHP_IDLE;
        if (!taken || !request_lasted)
            continue;
        /* Requests without a start time may differ only in their text, so that is read before the
         * frames as well as after. */
        bool untimed = may_move && vm->request.method && vm->request.time <= 0;
        if (untimed && !request_before) {
            request_before = reread_request(reader);
            continue;
        }
        /* Deep frames fail more often than shallow ones. Taking whatever comes next would hand
         * their time to their callers, so a tight loop is given a chance to come round again. */
        bool moved_on = first_leaf && vm->running_frame != first_leaf;
        if (moved_on && misses++ < SAME_DEPTH_TRIES)
            continue;
        /* Trying on until a read holds would hand the time of brief calls to some slow one. */
        if (moved_on && has_callers)
            return PHP_RUNNING;
        if (!read_frames(reader, may_move, &has_callers))
            first_leaf = first_leaf ? first_leaf : vm->running_frame;
        else if (untimed && reread_request(reader) != request_before)
            request_before = 0;
        else
            return PHP_RUNNING;
    }
    return PHP_UNREADABLE;
}

void php_read(struct php_reader *reader, enum php_motion motion, const struct registers *registers,
              struct php_stack *stack)
{
    *stack = (struct php_stack){.state = read_with_retries(reader, motion == PHP_MAY_BE_RUNNING)};
    reader->line_in_register = 0;
    if (stack->state != PHP_RUNNING) {
        reader->frames.count = reader->roles.count = 0;
        return;
    }
    if (registers)
        take_line_from_registers(reader, registers);
    stack->frames = reader->frames.items;
    stack->frame_count = reader->frames.count;
    stack->request = reader->request;
}
