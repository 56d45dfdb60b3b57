#include <unistd.h>

#include "base/clock.h"
#include "dump/dump.h"
#include "dump/variables.h"
#include "inspect/take_stack.h"
#include "process/task.h"
#include "process/thread_pointer.h"

/* A thread that a stop woke needs a moment to get back into its call. */
enum { RETURN_CHECKS = 50, RETURN_CHECK_GAP_US = 200 };

struct dumper {
    struct dump *dump;
    struct wait_reader *waits;
    struct thread_stack stack;
    struct variables variables;
    struct buffer text;
};

static struct wait read_wait(struct dumper *dumper, const struct thread_dump *thread,
                             const struct probe *probe, const struct blocked_call *call)
{
    struct live_memory live;
    live_memory_init(&live, probe->tid);
    struct waiting_thread waiter = {.pid = probe->pid,
                                    .tid = probe->tid,
                                    .arch = arch_of_host(),
                                    .call = call,
                                    .memory = &live.memory,
                                    .name_variable =
                                        dumper->variables.stack ? variables_name : NULL,
                                    .context = &dumper->variables,
                                    .live = true};
    return dump_read_wait(dumper->dump, dumper->waits, thread, waiter);
}

/* The number isn't compared: after a stop, some calls go on as restart_syscall. */
static bool is_still_in(struct probe *probe, const struct blocked_call *call, bool was_woken)
{
    struct blocked_call now;
    enum thread_motion motion = probe_call(probe, &now);
    for (int i = 0; was_woken && motion == THREAD_RUNNING && i < RETURN_CHECKS; i++) {
        usleep(RETURN_CHECK_GAP_US);
        motion = probe_call(probe, &now);
    }
    return motion == THREAD_BLOCKED && now.sp == call->sp && now.pc == call->pc &&
           memcmp(now.arguments, call->arguments, sizeof now.arguments) == 0;
}

static void add_wait(struct dumper *dumper, struct probe *probe, struct thread_dump *thread)
{
    const struct thread_stack *stack = &dumper->stack;
    if (stack->running || stack->call.number == NOT_IN_A_SYSCALL)
        return;
    struct wait wait = read_wait(dumper, thread, probe, &stack->call);
    /* Descriptors and holders were read after the stack, and mean nothing if it has moved on. */
    bool has_details = wait.path.size || wait.object.size || wait.holder || wait.awaited;
    if (has_details && !is_still_in(probe, &stack->call, !stack->settled))
        wait = (struct wait){.syscall = wait.syscall};
    thread->wait = wait;
}

/* Reading PHP's frames alone doesn't tell which call the thread is in, so ask before and after. */
static bool take_stack_and_call(struct process *process, struct thread *thread,
                                struct thread_stack *stack)
{
    if (process->inspector->options.frames != FRAMES_PHP)
        return take_stack(process, thread, false, stack);

    struct activity activity;
    struct blocked_call call;
    bool blocked = probe_activity(&thread->probe, &activity) &&
                   probe_call(&thread->probe, &call) == THREAD_BLOCKED;
    if (!take_stack(process, thread, false, stack))
        return false;
    stack->settled = blocked && probe_unmoved(&thread->probe, &activity, &call);
    stack->running = !stack->settled;
    if (stack->settled)
        stack->call = call;
    return true;
}

static bool dump_thread(struct dumper *dumper, struct process *process, struct thread *thread,
                        struct thread_dump *result)
{
    struct probe *probe = &thread->probe;
    struct thread_stack *stack = &dumper->stack;
    struct task_stat stat;
    thread->gone = !task_read_stat(probe->pid, probe->tid, &stat);
    if (thread->gone)
        return false;
    if (thread->state_before_freeze)
        stat.state = thread->state_before_freeze;
    *result = (struct thread_dump){.tid = probe->tid,
                                   .name = arena_str(&dumper->dump->arena, str_of(stat.name)),
                                   .state = stat.state};
    thread->wanted_state = stat.state;
    bool has_stack = take_stack_and_call(process, thread, stack);
    thread->wanted_state = 0;
    if (!has_stack)
        return thread->stackless && (probe->tid == probe->pid || !stat.exiting);

    /* Naming can take long, and a query counts only while the thread is still in its call. */
    result->query = php_read_query(&stack->php, &dumper->dump->arena);
    thread_stack_name(stack, &process->inspector->options);
    dump_keep_stack(dumper->dump, stack, result);
    add_wait(dumper, probe, result);
    if (!result->thread_pointer)
        result->thread_pointer =
            thread_pointer_find(arch_of_host(), probe->tid, &process->memory.memory);
    /* The state was read before the stack, and should agree with it. */
    if (stack->state)
        result->state = stack->state;
    else if (stack->running != (stat.state == 'R') && stat.state != 'T')
        result->state = stack->running ? 'R' : 'S';
    return true;
}

/* A server that rewrites its command line puts spaces where its arguments had NULs between them. */
static bool has_title(struct dumper *dumper, const struct process *process, struct str command)
{
    const struct dump *dump = dumper->dump;
    if (dump->processes.count && !str_equal(command, dump->processes.items[0].command))
        return true;
    return task_read_file(process->pid, process->memory.tid, "cmdline", &dumper->text) == 0 &&
           str_contains(command, STR(" ")) && str_starts_with(buffer_str(&dumper->text), command);
}

static void dump_process(struct dumper *dumper, struct process *process)
{
    struct arena *arena = &dumper->dump->arena;
    struct process_dump result = {.pid = process->pid};
    task_read_command(process->pid, process->memory.tid, &dumper->text);
    result.command = arena_str(arena, buffer_str(&dumper->text));
    task_read_executable(process->memory.tid, &dumper->text);
    result.executable = arena_str(arena, buffer_str(&dumper->text));
    result.threads = arena_alloc(arena, process->threads.count * sizeof *result.threads);

    freeze(process);
    vector_each (thread, &process->threads) {
        result.thread_count +=
            dump_thread(dumper, process, thread, &result.threads[result.thread_count]);
        probe_rest(&thread->probe);
    }
    freeze_release(process);
    if (has_title(dumper, process, result.command))
        for (size_t i = 0; i < result.thread_count; i++)
            result.threads[i].title = result.command;
    if (result.thread_count)
        vector_push(&dumper->dump->processes, result);
}

struct suspect {
    struct thread_dump *thread;
    struct probe probe;
    struct activity activity;
    struct blocked_call call;
};

typedef bool check_fn(struct dumper *dumper, struct suspect *suspect);

static bool is_blocked(struct dumper *dumper, struct suspect *suspect)
{
    (void)dumper;
    return probe_activity(&suspect->probe, &suspect->activity) &&
           probe_call(&suspect->probe, &suspect->call) == THREAD_BLOCKED;
}

static bool waits_as_before(struct dumper *dumper, struct suspect *suspect)
{
    struct thread_dump now = {
        .wait = read_wait(dumper, suspect->thread, &suspect->probe, &suspect->call)};
    return thread_waits_for(&now) == thread_waits_for(suspect->thread) && !now.wait.times_out;
}

static bool has_not_run(struct dumper *dumper, struct suspect *suspect)
{
    (void)dumper;
    return probe_unmoved(&suspect->probe, &suspect->activity, &suspect->call);
}

/* The waits were read one after another, and may never have held at once. They did if all are the
 * same when read again, while none of the threads runs. All cycles are checked together, so that
 * the system's tables are read only once more. */
static void confirm_deadlocks(struct dumper *dumper)
{
    VECTOR(struct suspect) suspects = {0};
    vector_each (process, &dumper->dump->processes) {
        for (size_t i = 0; i < process->thread_count; i++) {
            if (!process->threads[i].deadlocked)
                continue;
            vector_push(&suspects, (struct suspect){.thread = &process->threads[i]});
            probe_init(&vector_last(&suspects)->probe, process->pid, process->threads[i].tid);
        }
    }
    wait_reader_free(dumper->waits);
    dumper->waits = wait_reader_new();
    dumper->variables.stack = NULL;

    static check_fn *const checks[] = {is_blocked, waits_as_before, has_not_run};
    for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
        vector_each (suspect, &suspects) {
            if (suspect->thread->deadlocked && !checks[i](dumper, suspect))
                dump_unmark_deadlock(dumper->dump, suspect->thread);
            probe_rest(&suspect->probe);
        }
    }
    vector_deinit(&suspects);
}

void dump_group(struct group *group, struct dump *dump)
{
    *dump = (struct dump){0};
    struct dumper dumper = {.dump = dump, .waits = wait_reader_new()};
    dumper.variables.stack = &dumper.stack;
    vector_each (process, &group->processes)
        dump_process(&dumper, *process);
    dump->time_ns = clock_ns(CLOCK_REALTIME);

    dump_mark_deadlocks(dump);
    confirm_deadlocks(&dumper);
    dump_hide_session_ids(dump, &group->inspector.options.php);
    variables_deinit(&dumper.variables);
    wait_reader_free(dumper.waits);
    thread_stack_deinit(&dumper.stack);
    buffer_deinit(&dumper.text);
}
