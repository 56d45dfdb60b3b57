#include "capture/core.h"
#include "dump/dump.h"
#include "dump/variables.h"

struct core_dumper {
    struct dump *dump;
    struct core *core;
    const struct inspect_options *options;
    struct php_process *php;
    struct wait_reader *waits;
    struct thread_stack stack;
    struct variables variables;
    struct id_map tids;
};

static void take_core_stack(struct core_dumper *dumper, const struct core_thread *thread)
{
    struct thread_stack *stack = &dumper->stack;
    thread_stack_reset(stack, dumper->core->space);
    stack->thread_pointer = thread->registers.thread_pointer;
    if (dumper->options->frames != FRAMES_PHP)
        thread_stack_unwind(stack, &thread->registers, dumper->core->memory);
    struct php_stack php;
    php_read(dumper->php, thread->tid, PHP_HELD_STILL, &thread->registers, &php);
    thread_stack_add_php(stack, &php);
    thread_stack_name(stack, dumper->options);
}

static bool has_thread(const struct core_dumper *dumper, pid_t tid)
{
    return id_map_get(&dumper->tids, (uint64_t)tid) != NO_ID;
}

static struct thread_dump dump_thread(struct core_dumper *dumper, const struct core_thread *thread)
{
    struct core *core = dumper->core;
    struct thread_dump result = {.tid = thread->tid,
                                 .crashed = core->signal && thread == core->threads.items};
    take_core_stack(dumper, thread);
    dump_keep_stack(dumper->dump, &dumper->stack, &result);
    result.query = php_read_query(&dumper->stack.php, &dumper->dump->arena);
    if (thread->call.number == NOT_IN_A_SYSCALL)
        return result;

    struct waiting_thread waiter = {.pid = core->pid,
                                    .tid = thread->tid,
                                    .arch = core->arch,
                                    .call = &thread->call,
                                    .memory = core->memory,
                                    .name_variable = variables_name,
                                    .context = &dumper->variables};
    result.wait = dump_read_wait(dumper->dump, dumper->waits, &result, waiter);
    /* Ids in memory are those of the process's own namespace, which the core's may not be. */
    if (!has_thread(dumper, result.wait.holder))
        result.wait.holder = result.wait.holder_pid = 0;
    if (!has_thread(dumper, result.wait.awaited))
        result.wait.awaited = 0;
    return result;
}

static int compare_threads(const void *left, const void *right)
{
    const struct thread_dump *a = left, *b = right;
    return a->crashed != b->crashed ? COMPARE(b->crashed, a->crashed) : COMPARE(a->tid, b->tid);
}

static void dump_process(struct core_dumper *dumper)
{
    const struct core *core = dumper->core;
    struct arena *arena = &dumper->dump->arena;
    struct process_dump process = {
        .pid = core->pid,
        .command = arena_str(arena, str_trim(core->command.size ? core->command : core->name)),
        .signal = core->signal,
        .has_signal_code = core->has_signal_code,
        .signal_code = core->signal_code,
        .has_fault_address = core->has_fault_address,
        .fault_address = core->fault_address,
        .threads = arena_alloc(arena, core->threads.count * sizeof *process.threads),
    };
    if (core->signal && core->threads.count)
        process.signalled_tid = core->threads.items[0].tid;
    vector_each (mapping, &core->maps.mappings)
        if (!process.executable.size && str_starts_with(mapping->path, STR("/")))
            process.executable = arena_str(arena, mapping->path);
    vector_each (thread, &core->threads)
        if (php_runs_on(dumper->php, thread->tid, thread->registers.thread_pointer) ||
            dumper->options->frames != FRAMES_PHP)
            process.threads[process.thread_count++] = dump_thread(dumper, thread);
    qsort(process.threads, process.thread_count, sizeof *process.threads, compare_threads);
    if (process.thread_count)
        vector_push(&dumper->dump->processes, process);
}

static void dump_opened_core(struct core_dumper *dumper, struct warnings *warnings)
{
    struct core *core = dumper->core;
    if (dumper->options->frames != FRAMES_NATIVE) {
        struct error *error =
            php_open(core->space, core->memory, core->pid, &dumper->options->php, &dumper->php);
        error = error ? error : php_check_values(dumper->php);
        if (error)
            warnings_add(warnings, "%s", error->message);
        error_free(error);
    }
    dumper->waits = wait_reader_new();
    dumper->variables.stack = &dumper->stack;
    vector_each (thread, &core->threads)
        id_map_set(&dumper->tids, (uint64_t)thread->tid, true);
    dump_process(dumper);
    dump_mark_deadlocks(dumper->dump);
    dump_hide_session_ids(dumper->dump, &dumper->options->php);

    id_map_deinit(&dumper->tids);
    variables_deinit(&dumper->variables);
    wait_reader_free(dumper->waits);
    thread_stack_deinit(&dumper->stack);
    php_close(dumper->php);
}

struct error *dump_core(const char *path, const char *executable,
                        const struct inspect_options *options, struct warnings *warnings,
                        struct dump *dump, bool *incomplete)
{
    *dump = (struct dump){0};
    struct core_dumper dumper = {.dump = dump, .options = options};
    struct module_cache *modules = module_cache_new(warnings);
    struct error *error = core_open(path, executable, modules, warnings, &dumper.core);
    if (!error) {
        dump_opened_core(&dumper, warnings);
        *incomplete = dumper.core->incomplete;
        core_close(dumper.core);
    }
    module_cache_free(modules);
    return error;
}
