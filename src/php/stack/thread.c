#include "php/stack/thread.h"

#include "php/request.h"
#include "php/stack/details.h"
#include "php/stack/verifier.h"

enum { MOST_TRIES = 32, SAME_DEPTH_TRIES = 6 };

struct php_thread {
    const struct php_build *build;
    struct php_options options;

    struct read_cache reads;
    struct vm_copy vm;

    /* All of this belongs to one request. */
    struct request_globals known_request;
    struct function_table functions;
    struct id_map lines; /* by instruction, in the functions that are kept */
    struct verifier verifier;
    struct request_text request_text;
    struct php_request request;
    bool request_is_read;
    uint64_t request_before_copy; /* a hash of its text, if it has no start time */

    VECTOR(uint64_t) unknown_functions;
    VECTOR(size_t) unknown_frames;               /* the index of the frame of each of those */
    VECTOR(struct php_function) frame_functions; /* one for each of the copy's frames */
    VECTOR(uint32_t) frame_lines;                /* likewise */

    /* The last stack. */
    VECTOR(struct php_frame) frames;
    VECTOR(struct frame_role) roles;
    struct arena values;
};

struct php_thread *php_thread_new(const struct php_build *build, struct php_globals globals,
                                  struct memory *memory, const struct php_options *options)
{
    struct php_thread *thread = xmalloc(sizeof *thread);
    *thread = (struct php_thread){
        .build = build,
        .options = *options,
        .reads = {.memory = memory},
        .vm = {.build = build, .globals = globals, .reads = &thread->reads},
        .functions = {.layout = &build->layout, .reads = &thread->reads},
        .verifier = {.vm = &thread->vm, .functions = &thread->functions},
    };
    vm_copy_find_heap(&thread->vm);
    return thread;
}

void php_thread_free(struct php_thread *thread)
{
    read_cache_deinit(&thread->reads);
    vm_copy_deinit(&thread->vm);
    function_table_deinit(&thread->functions);
    id_map_deinit(&thread->lines);
    call_sites_deinit(&thread->verifier.call_sites);
    request_text_deinit(&thread->request_text);
    vector_deinit(&thread->unknown_functions);
    vector_deinit(&thread->unknown_frames);
    vector_deinit(&thread->frame_functions);
    vector_deinit(&thread->frame_lines);
    vector_deinit(&thread->frames);
    vector_deinit(&thread->roles);
    arena_deinit(&thread->values);
    free(thread);
}

void php_thread_move(struct php_thread *thread, struct php_globals globals)
{
    vm_copy_deinit(&thread->vm);
    thread->vm =
        (struct vm_copy){.build = thread->build, .globals = globals, .reads = &thread->reads};
    thread->known_request = (struct request_globals){0};
    vm_copy_find_heap(&thread->vm);
}

/* Drops the caches of an earlier request, and returns whether the request's globals are the same as
 * in the last read. Only the start time reliably tells one request from the next, so the caches are
 * also dropped whenever the request has none. */
static bool follow_request(struct php_thread *thread)
{
    const struct request_globals *now = &thread->vm.request;
    bool same = request_globals_equal(now, &thread->known_request);
    bool full = function_table_is_full(&thread->functions);
    if (same && now->time > 0 && !full)
        return true;
    if (full)
        function_table_deinit(&thread->functions);
    function_table_forget(&thread->functions);
    id_map_deinit(&thread->lines);
    thread->lines = (struct id_map){0};
    call_sites_deinit(&thread->verifier.call_sites);
    thread->request_is_read = false;
    thread->known_request = *now;
    return same;
}

/* Fills in the functions that are known, and lists the others. */
static void find_known_functions(struct php_thread *thread)
{
    static const struct php_function none = {.kind = FUNCTION_HIDDEN};
    thread->frame_functions.count = thread->unknown_functions.count = 0;
    thread->unknown_frames.count = 0;
    vector_each (frame, &thread->vm.frames) {
        const struct php_function *known = function_table_find(&thread->functions, frame->function);
        if (frame->function && !known) {
            vector_push(&thread->unknown_functions, frame->function);
            vector_push(&thread->unknown_frames, thread->frame_functions.count);
        }
        vector_push(&thread->frame_functions, known ? *known : none);
    }
}

static bool learn_function(struct php_thread *thread, size_t index)
{
    uint64_t address = thread->vm.frames.items[index].function;
    struct php_function *function = &thread->frame_functions.items[index];
    const struct php_function *known = function_table_find(&thread->functions, address);
    if (known) { /* from further down a recursion */
        *function = *known;
        return true;
    }
    if (!function_table_read(&thread->functions, address, function))
        return false;
    if (function->stable_address && index >= thread->vm.moving)
        function_table_keep(&thread->functions, address, function);
    return true;
}

static bool find_functions(struct php_thread *thread)
{
    find_known_functions(thread);
    function_table_prefetch(&thread->functions, thread->unknown_functions.items,
                            thread->unknown_functions.count);
    for (size_t i = thread->unknown_frames.count; i-- > 0;)
        if (!learn_function(thread, thread->unknown_frames.items[i]))
            return false;
    return true;
}

static bool runs_ops(const struct php_function *function)
{
    return function->kind == FUNCTION_USER || function->kind == FUNCTION_SCRIPT;
}

/* Checks that memory fetched after the frames were copied still belongs with them. The request must
 * be the same one. The leaf's frame must also be unchanged, if its function may have been freed
 * since (a closure, say) and its saved instruction doesn't lie in that function. */
static bool late_reads_are_valid(struct php_thread *thread)
{
    const struct vm_copy *vm = &thread->vm;
    if (!thread->reads.fetched_late)
        return true;
    const struct vm_frame *leaf = vm->frames.items;
    const struct php_function *function = thread->frame_functions.items;
    bool doubtful = vm->frames.count && runs_ops(function) && !function->stable_address &&
                    !function_has_op(function, &thread->build->layout, leaf->op);
    return vm_copy_is_current(vm, doubtful ? leaf : NULL);
}

static uint32_t line_of(struct php_thread *thread, const struct php_function *function, uint64_t op)
{
    if (thread->options.skip_lines || !function_has_op(function, &thread->build->layout, op))
        return 0;
    uint32_t line = read_u32(&thread->reads, op + thread->build->layout.op_line);
    return line >= function->first_line && line <= function->last_line ? line : 0;
}

/* The line of the call that a frame is making, or NO_ID if it has yet to be read. */
static uint32_t recall_line(struct php_thread *thread, size_t index)
{
    const struct php_layout *layout = &thread->build->layout;
    const struct php_function *function = &thread->frame_functions.items[index];
    uint64_t op = thread->vm.frames.items[index].op;
    if (index == 0 || thread->options.skip_lines || op < function->ops || op >= function->ops_end)
        return 0;
    uint32_t line = function->stable_address ? id_map_get(&thread->lines, op) : NO_ID;
    if (line == NO_ID)
        read_cache_prefetch(&thread->reads, op + layout->op_line, sizeof(uint32_t));
    return line;
}

static uint32_t learn_line(struct php_thread *thread, size_t index)
{
    const struct vm_frame *frame = &thread->vm.frames.items[index];
    uint32_t line = line_of(thread, &thread->frame_functions.items[index], frame->op);
    if (line && function_table_find(&thread->functions, frame->function))
        id_map_set(&thread->lines, frame->op, line);
    return line;
}

/* It takes two passes, so that all new lines are fetched with one system call. */
static void find_lines(struct php_thread *thread)
{
    thread->frame_lines.count = 0;
    for (size_t i = 0; i < thread->vm.frames.count; i++)
        vector_push(&thread->frame_lines, recall_line(thread, i));
    for (size_t i = 0; i < thread->vm.frames.count; i++)
        if (thread->frame_lines.items[i] == NO_ID)
            thread->frame_lines.items[i] = learn_line(thread, i);
}

static void list_frame(struct php_thread *thread, size_t index)
{
    const struct vm_frame *frame = &thread->vm.frames.items[index];
    const struct php_function *function = &thread->frame_functions.items[index];
    bool is_main = function->kind == FUNCTION_SCRIPT && !frame->caller;
    vector_push(&thread->frames, (struct php_frame){
                                     .function = is_main ? STR("main()") : function->name,
                                     .file = function->file,
                                     .line = thread->frame_lines.items[index],
                                     .first_line = function->first_line,
                                 });

    /* Generators that delegate share one entry from C with the one that runs. */
    bool delegated = index + 1 < thread->vm.frames.count && frame[1].delegating;
    vector_push(&thread->roles, (struct frame_role){
                                    .builtin = function->kind == FUNCTION_BUILTIN,
                                    .entered_from_c = frame->entered_from_c && !delegated,
                                    .handler = function->handler,
                                    .address = frame->address,
                                });
}

static void list_frames(struct php_thread *thread)
{
    const struct php_function *functions = thread->frame_functions.items;
    size_t count = thread->vm.frames.count;
    find_lines(thread);
    thread->frames.count = thread->roles.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (functions[i].kind != FUNCTION_HIDDEN)
            list_frame(thread, i);
        else if (thread->roles.count && i + 1 < count &&
                 str_starts_with(functions[i + 1].name, STR("Fiber::")))
            vector_last(&thread->roles)->starts_fiber = true;
    }
}

/* The line of the instruction that the interpreter's registers point to, or 0. It may be wrong
 * outside the interpreter: other C code uses those registers for other things, and JIT code doesn't
 * keep the instruction's register up to date. */
static uint32_t line_in_registers(struct php_thread *thread, const struct registers *registers)
{
    const struct arch *arch = thread->build->arch;
    uint64_t needed = REGISTER_BIT(arch->interpreter_frame) | REGISTER_BIT(arch->interpreter_op);
    const struct php_function *function = thread->frame_functions.items;
    if (!thread->frames.count || !runs_ops(function) || (registers->known & needed) != needed ||
        registers->values[arch->interpreter_frame] != thread->vm.frames.items[0].address)
        return 0;
    return line_of(thread, function, registers->values[arch->interpreter_op]);
}

/* The line of the instruction that the running function last saved, or 0. Mostly it is long past.
 */
static uint32_t saved_line(struct php_thread *thread)
{
    const struct php_function *function = thread->frame_functions.items;
    if (!thread->frames.count || !runs_ops(function))
        return 0;
    return line_of(thread, function, thread->vm.frames.items[0].op);
}

static bool is_in_interpreter(const struct php_build *build, const struct registers *registers)
{
    return registers->values[build->arch->pc] - build->execute_ex.address < build->execute_ex.size;
}

static void read_request(struct php_thread *thread)
{
    request_read(&thread->vm, thread->options.show_query, &thread->request_text, &thread->request);
}

/* Reads the request's text as it is now, and returns a hash that is never 0. */
static uint64_t reread_request(struct php_thread *thread)
{
    read_cache_forget(&thread->reads);
    read_request(thread);
    struct str script = thread->request.script, uri = buffer_str(&thread->request_text.sent_uri);
    return (hash_bytes(script.data, script.size) * 31 + hash_bytes(uri.data, uri.size)) | 1;
}

static bool is_untimed(const struct request_globals *request)
{
    return request->method && request->time <= 0;
}

static bool finish_frames(struct php_thread *thread, bool may_move)
{
    list_frames(thread);
    if (!thread->request_is_read)
        read_request(thread);
    thread->request_is_read = true;
    return !may_move || late_reads_are_valid(thread);
}

static bool drop_unproven_frames(struct php_thread *thread)
{
    size_t dropped = thread->verifier.unproven, kept = thread->vm.frames.count - dropped;
    if (kept == 0)
        return false;
    for (size_t i = 0; i < kept; i++) {
        thread->vm.frames.items[i] = thread->vm.frames.items[dropped + i];
        thread->frame_functions.items[i] = thread->frame_functions.items[dropped + i];
    }
    thread->vm.frames.count = thread->frame_functions.count = kept;
    return true;
}

/* Returns whether the whole stack was read. If only the innermost frames are in doubt, it lists
 * their proven callers as a fallback and sets `*has_callers`. A fallback from an earlier try is
 * kept. */
static bool read_frames(struct php_thread *thread, bool may_move, bool *has_callers)
{
    if (!vm_copy_walk(&thread->vm) || !find_functions(thread))
        return false;
    if (!may_move || verifier_accepts(&thread->verifier, thread->frame_functions.items)) {
        *has_callers = false;
        return finish_frames(thread, may_move);
    }
    if (!*has_callers)
        *has_callers = drop_unproven_frames(thread) && finish_frames(thread, may_move);
    return false;
}

static enum php_state read_with_retries(struct php_thread *thread, bool may_move)
{
    struct vm_copy *vm = &thread->vm;
    uint64_t first_leaf = 0, request_before = 0;
    unsigned misses = 0;
    bool has_callers = false;
    /* Even a stopped thread gets two tries, since the first copies the place where the stack was
     * last time. */
    for (unsigned tries = may_move ? MOST_TRIES : 2; tries > 0; tries--) {
        bool taken = vm_copy_take(vm, may_move);
        bool request_lasted = follow_request(thread) || !may_move;
        has_callers &= thread->request_is_read; /* a fallback dies with its caches */
        if (taken && !vm->in_request)
            return PHP_IDLE;
        if (!taken || !request_lasted)
            continue;
        /* Requests without a start time may differ only in their text, so that is read before the
         * frames as well as after. */
        bool untimed = may_move && is_untimed(&vm->request);
        if (untimed && !request_before) {
            request_before = reread_request(thread);
            continue;
        }
        /* A read fails more often in a deep frame than in a shallow one. Accepting the next read at
         * any depth would credit the deep frames' time to their callers. So wait a few tries for
         * the same leaf frame, to which a tight loop soon returns. */
        bool moved_on = first_leaf && vm->running_frame != first_leaf;
        if (moved_on && misses++ < SAME_DEPTH_TRIES)
            continue;
        /* Use the fallback. Retrying until a read succeeds would credit the time of brief calls to
         * some slower one. */
        if (moved_on && has_callers)
            return PHP_RUNNING;
        if (!read_frames(thread, may_move, &has_callers))
            first_leaf = first_leaf ? first_leaf : vm->running_frame;
        else if (untimed && reread_request(thread) != request_before)
            request_before = 0;
        else
            return PHP_RUNNING;
    }
    return PHP_UNREADABLE;
}

static void read_stack(struct php_thread *thread, enum php_motion motion,
                       const struct registers *registers, struct php_stack *stack)
{
    *stack = (struct php_stack){.state = read_with_retries(thread, motion == PHP_MAY_BE_RUNNING)};
    if (php_stack_was_read(stack))
        stack->memory = thread->vm.memory;
    if (stack->state != PHP_RUNNING)
        return;
    stack->line_in_register = registers ? line_in_registers(thread, registers) : 0;
    if (stack->line_in_register && is_in_interpreter(thread->build, registers))
        thread->frames.items[0].line = stack->line_in_register;
    if (motion == PHP_HELD_STILL && !stack->line_in_register)
        stack->saved_line = saved_line(thread);
    stack->frames = thread->frames.items;
    stack->roles = thread->roles.items;
    stack->frame_count = thread->frames.count;
    stack->request = thread->request;
    stack->thread = thread;
    vm_copy_find_heap(&thread->vm);
}

static struct listed_stack last_stack(struct php_thread *thread)
{
    return (struct listed_stack){&thread->vm, thread->frames.items, thread->roles.items,
                                 thread->frames.count};
}

void php_thread_read(struct php_thread *thread, enum php_motion motion,
                     const struct registers *registers, struct php_stack *stack)
{
    read_stack(thread, motion, registers, stack);
    if (motion != PHP_HELD_STILL || !stack->frame_count || !php_wants_values(&thread->options))
        return;
    arena_deinit(&thread->values);
    thread->values = (struct arena){0};
    details_read_values(last_stack(thread), &thread->options, &thread->values);
}

struct php_query php_thread_read_query(struct php_thread *thread, struct arena *arena)
{
    return details_read_query(last_stack(thread), thread->options.show_query, arena);
}

void php_thread_glance(const struct php_thread *thread, struct php_stack *stack)
{
    stack->state = vm_copy_glance(&thread->vm, &stack->request.start_ns);
}

void php_thread_plan_copy(struct php_thread *thread, struct copy_plan *plan)
{
    vm_copy_plan(&thread->vm, plan);
    thread->request_before_copy = 0;
    if (is_untimed(&thread->vm.request) && vm_copy_take(&thread->vm, false)) {
        follow_request(thread);
        thread->request_before_copy = reread_request(thread);
    }
}

/* The frames are certain. Names and lines were read later, and are right if the request, which
 * owns them, has lasted. */
void php_thread_read_copy(struct php_thread *thread, struct memory *copy,
                          const struct registers *registers, struct php_stack *stack)
{
    struct memory *live = thread->reads.memory;
    thread->reads.memory = copy;
    read_stack(thread, PHP_HELD_STILL, registers, stack);
    thread->reads.memory = live;
    if (stack->state != PHP_RUNNING)
        return;
    bool untimed = is_untimed(&thread->vm.request);
    if (!vm_copy_is_current(&thread->vm, NULL) ||
        (untimed && reread_request(thread) != thread->request_before_copy)) {
        *stack = (struct php_stack){.state = PHP_UNREADABLE};
        thread->known_request = (struct request_globals){0};
        return;
    }
    stack->request = thread->request;
}
