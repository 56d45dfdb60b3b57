#include "php/process.h"

#include "php/stack/thread.h"
#include "symbols/code.h"

struct error *php_options_check(const struct php_options *options)
{
    struct php_layout layout;
    return options->layout_path ? php_layout_load(options->layout_path, &layout) : NULL;
}

static struct known_thread *find_known(const struct php_process *php, pid_t tid)
{
    size_t count = php ? vector_count_up_to(&php->threads, tid, tid) : 0;
    return count && php->threads.items[count - 1].tid == tid ? &php->threads.items[count - 1]
                                                             : NULL;
}

static struct known_thread *add_thread(struct php_process *php, pid_t tid,
                                       struct php_globals globals)
{
    size_t index = vector_count_up_to(&php->threads, tid, tid);
    vector_push(&php->threads, (struct known_thread){0});
    struct known_thread *thread = &php->threads.items[index];
    memmove(thread + 1, thread, (php->threads.count - 1 - index) * sizeof *thread);
    *thread = (struct known_thread){
        .tid = tid,
        .runs_php = true,
        .reader = php_thread_new(&php->build, globals, php->memory, &php->options)};
    return thread;
}

struct error *php_open(struct address_space *space, struct memory *memory, pid_t pid,
                       const struct php_options *options, struct php_process **php)
{
    struct php_build build;
    bool found;
    *php = NULL;
    struct error *error = php_build_find(space, memory, options->layout_path, &build, &found);
    if (error || !found)
        return error;

    struct php_process *opened = xmalloc(sizeof *opened);
    *opened =
        (struct php_process){.space = space, .memory = memory, .build = build, .options = *options};
    if (!build.thread_safe)
        add_thread(opened, pid, build.globals);
    *php = opened;
    return NULL;
}

void php_close(struct php_process *php)
{
    if (!php)
        return;
    vector_each (thread, &php->threads)
        php_thread_free(thread->reader);
    vector_deinit(&php->threads);
    id_map_deinit(&php->code_kinds);
    vector_deinit(&php->native_kinds);
    free(php);
}

struct error *php_check_values(const struct php_process *php)
{
    if (!php || !php_wants_values(&php->options))
        return NULL;
    return php_layout_require(&php->build.layout, LAYOUT_VALUES, "showing arguments or variables");
}

bool php_is_thread_safe(const struct php_process *php)
{
    return php && php->build.thread_safe;
}

const struct known_thread *php_find_thread(const struct php_process *php, pid_t tid)
{
    const struct known_thread *thread = find_known(php, tid);
    return thread && thread->runs_php ? thread : NULL;
}

/* A thread may give its globals back and take new ones. Its reader stays meanwhile, since the last
 * stack points into it. */
bool php_runs_on(struct php_process *php, pid_t tid, uint64_t thread_pointer)
{
    struct known_thread *thread = find_known(php, tid);
    if (!php_is_thread_safe(php))
        return thread != NULL;
    uint64_t record = tsrm_find(&php->build.tsrm, thread_pointer, thread ? thread->record : 0);
    if (!record && !thread)
        return false;
    struct php_globals globals = tsrm_globals(&php->build.tsrm, record, thread_pointer);
    if (!thread)
        thread = add_thread(php, tid, globals);
    else if (record && record != thread->record)
        php_thread_move(thread->reader, globals);
    thread->thread_pointer = thread_pointer;
    thread->record = record;
    return thread->runs_php = record != 0;
}

bool php_knows_thread(const struct php_process *php, pid_t tid)
{
    return php_find_thread(php, tid) != NULL;
}

void php_forget_thread(struct php_process *php, pid_t tid)
{
    struct known_thread *thread = php_is_thread_safe(php) ? find_known(php, tid) : NULL;
    if (!thread)
        return;
    php_thread_free(thread->reader);
    memmove(thread, thread + 1, (size_t)(vector_last(&php->threads) - thread) * sizeof *thread);
    php->threads.count--;
}

void php_read(struct php_process *php, pid_t tid, enum php_motion motion,
              const struct registers *registers, struct php_stack *stack)
{
    const struct known_thread *thread = php_find_thread(php, tid);
    *stack = (struct php_stack){.state = PHP_NONE};
    if (!thread)
        return;
    php_thread_read(thread->reader, motion, registers, stack);
    /* Perhaps it has just given its globals back. */
    if (stack->state == PHP_UNREADABLE && thread->record &&
        !tsrm_find(&php->build.tsrm, thread->thread_pointer, thread->record))
        stack->state = PHP_NONE;
    stack->process = php;
}

void php_glance(struct php_process *php, pid_t tid, struct php_stack *stack)
{
    const struct known_thread *thread = php_find_thread(php, tid);
    *stack = (struct php_stack){.state = PHP_NONE};
    if (thread && php_runs_on(php, tid, thread->thread_pointer))
        php_thread_glance(thread->reader, stack);
}

void php_plan_copy(struct php_process *php, pid_t tid, struct copy_plan *plan)
{
    const struct known_thread *thread = php_find_thread(php, tid);
    if (thread)
        php_thread_plan_copy(thread->reader, plan);
}

void php_read_copy(struct php_process *php, pid_t tid, struct memory *copy,
                   const struct registers *registers, struct php_stack *stack)
{
    const struct known_thread *thread = php_find_thread(php, tid);
    *stack = (struct php_stack){.state = PHP_NONE};
    if (!thread)
        return;
    php_thread_read_copy(thread->reader, copy, registers, stack);
    stack->process = php;
}

struct php_query php_read_query(const struct php_stack *stack, struct arena *arena)
{
    return stack->frame_count ? php_thread_read_query(stack->thread, arena) : (struct php_query){0};
}

/* PHP's JIT puts its code in shared memory, which tells it from the JIT for regular expressions.
 * The interpreter's frame has the same shape anywhere between its prologue and its epilogue, so the
 * middle of the function will do. */
uint64_t php_find_jit_host(struct address_space *space, uint64_t address)
{
    struct exported_symbol interpreter;
    const struct code *code = address_space_code(space, address);
    if (!code || !code->shared || !address_space_find_export(space, "execute_ex", &interpreter))
        return 0;
    return interpreter.address + interpreter.size / 2;
}
