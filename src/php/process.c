#include "php/process.h"

#include "php/stack/thread.h"
#include "symbols/code.h"

struct error *php_options_check(const struct php_options *options)
{
    struct php_layout layout;
    return options->layout_path ? php_layout_load(options->layout_path, &layout) : NULL;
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
    *opened = (struct php_process){
        .space = space, .build = build, .pid = pid, .wants_values = php_wants_values(options)};
    opened->main_thread = php_thread_new(&opened->build, build.globals, memory, options);
    *php = opened;
    return NULL;
}

void php_close(struct php_process *php)
{
    if (!php)
        return;
    php_thread_free(php->main_thread);
    id_map_deinit(&php->code_kinds);
    vector_deinit(&php->native_kinds);
    free(php);
}

struct error *php_check_values(const struct php_process *php)
{
    if (!php || !php->wants_values)
        return NULL;
    return php_layout_require(&php->build.layout, LAYOUT_VALUES, "showing arguments or variables");
}

bool php_runs_on(const struct php_process *php, pid_t tid)
{
    return php && tid == php->pid;
}

void php_read(struct php_process *php, pid_t tid, enum php_motion motion,
              const struct registers *registers, struct php_stack *stack)
{
    *stack = (struct php_stack){.state = PHP_NONE};
    if (!php_runs_on(php, tid))
        return;
    php_thread_read(php->main_thread, motion, registers, stack);
    stack->process = php;
}

void php_glance(struct php_process *php, pid_t tid, struct php_stack *stack)
{
    *stack = (struct php_stack){.state = PHP_NONE};
    if (php_runs_on(php, tid))
        php_thread_glance(php->main_thread, stack);
}

void php_plan_copy(struct php_process *php, pid_t tid, struct copy_plan *plan)
{
    if (php_runs_on(php, tid))
        php_thread_plan_copy(php->main_thread, plan);
}

void php_read_copy(struct php_process *php, pid_t tid, struct memory *copy,
                   const struct registers *registers, struct php_stack *stack)
{
    *stack = (struct php_stack){.state = PHP_NONE};
    if (!php_runs_on(php, tid))
        return;
    php_thread_read_copy(php->main_thread, copy, registers, stack);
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
