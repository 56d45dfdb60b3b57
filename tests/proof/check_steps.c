/* Usage: check-steps PROGRAM [ARGUMENT...]
 *
 * Runs an x86-64 program one instruction at a time, and keeps a list of the calls that are under
 * way. At every step, the unwinder's frames must be those calls, or else be marked as cut. The
 * program may load no library, start no thread and get no signal. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "process/live_memory.h"
#include "unwind/unwind.h"

enum { LONGEST_INSTRUCTION = 15 };

struct call {
    uint64_t slot, return_address;
};

static VECTOR(struct call) calls;

static pid_t start_traced(char **command)
{
    pid_t pid = fork();
    if (pid == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(command[0], command);
        _exit(127);
    }
    waitpid(pid, NULL, 0);
    return pid;
}

static struct registers registers_of(pid_t pid)
{
    struct user_regs_struct regset;
    struct registers registers;
    struct blocked_call call;
    ptrace(PTRACE_GETREGS, pid, NULL, &regset);
    arch_x86_64.read_regset(&regset, &registers, &call);
    return registers;
}

/* Tells a call by its effects alone, so as to share nothing with the decoder. */
static void track_calls(const struct registers *before, const struct registers *after,
                        struct memory *memory)
{
    const struct arch *arch = &arch_x86_64;
    uint64_t sp = after->values[arch->sp], top;
    while (calls.count && vector_last(&calls)->slot < sp)
        calls.count--;
    if (sp == before->values[arch->sp] - sizeof top && memory_read(memory, sp, sizeof top, &top) &&
        top - before->values[arch->pc] <= LONGEST_INSTRUCTION &&
        after->values[arch->pc] - before->values[arch->pc] > 2)
        vector_push(&calls, (struct call){sp, top});
}

static bool is_right(const struct native_stack *stack)
{
    size_t callers = stack->frames.count - 1;
    if (stack->end == UNWIND_ROOT ? callers != calls.count : callers > calls.count)
        return false;
    for (size_t i = 1; i <= callers; i++)
        if (stack->frames.items[i].pc != calls.items[calls.count - i].return_address)
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    pid_t pid = start_traced(argv + 1);
    struct live_memory live;
    struct maps maps = {0};
    live_memory_init(&live, pid);
    struct module_cache *cache = module_cache_new(NULL);
    struct address_space *space = address_space_new(cache, &arch_x86_64, pid, &live.memory);
    error_free(maps_read(pid, &maps));
    address_space_update(space, pid, &maps);

    struct native_stack stack = {0};
    struct registers before = registers_of(pid);
    unsigned long steps = 0, whole = 0, wrong = 0;
    int status = -1;
    for (; ptrace(PTRACE_SINGLESTEP, pid, NULL, NULL) == 0 && waitpid(pid, &status, 0) == pid &&
           WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP;
         steps++) {
        struct registers registers = registers_of(pid);
        track_calls(&before, &registers, &live.memory);
        before = registers;
        unwind(&(struct unwinder){.space = space}, &registers, &live.memory, &stack);
        whole += stack.end == UNWIND_ROOT;
        if (is_right(&stack))
            continue;
        const struct location *leaf =
            address_space_locate(space, stack.frames.items[0].pc, DETAIL_NAMES);
        printf("%zu frames for %zu calls at %.*s+0x%" PRIx64 "\n", stack.frames.count, calls.count,
               STR_ARG(leaf->module), leaf->offset);
        wrong++;
    }
    printf("%lu whole stacks in %lu steps; %lu wrong\n", whole, steps, wrong);
    vector_deinit(&stack.frames);
    maps_deinit(&maps);
    address_space_free(space);
    module_cache_free(cache);
    return wrong || status != 0;
}
