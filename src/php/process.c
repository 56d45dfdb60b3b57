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
    *opened = (struct php_process){.space = space, .build = build, .pid = pid};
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
