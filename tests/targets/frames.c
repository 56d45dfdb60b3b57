/* Stacks that are hard to unwind or to name.
 *
 *   frames SCENARIO    (prints "ready" when in position, ends after 120 s)
 *
 * Chains are innermost first, start with `parked`, end in main, and leave out libc's frames.
 *   alloca       with_alloca < with_alloca < alloca_twice
 *   realigned    realigned < realign: the frame's base is a DWARF expression
 *   registers    based_on_r15 < _r14 < _r13 < _r12 < _rbx < _rbp < registers, or aarch64's
 *   context      in_context < __start_context, which is the root
 *   nested       on_second < (signal frame) < on_first < (signal frame) < nested
 *   null         on_crash < (signal frame) < address 0 < call_null
 *   spawn        spawn_blocked, in clone3 without `parked`; argument: a FIFO that nobody opens
 *   inlined      inner and outer, both inlined into with_inlines
 *   cold         with_cold_part, in the fragment with_cold_part.cold
 *   unnamed      code that follows the symbol ends_early < unnamed
 *   unsized      without_size, whose symbol has none < unsized
 *   no-tables    without_tables, where the stack must be cut
 *   pointer      with_frame_pointer, which has no tables either < pointer
 *   smashed      smash, whose return address is 0
 *   jit          generated code with a frame pointer < run_generated; SIGUSR1 renames it
 *   jit-bare     generated code without one, where the stack must be cut
 *   abort        aborts, without `parked`; a second thread is in parked < bystander
 */
#include <alloca.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "target.h"

#ifdef __aarch64__
#define BASED_ON_FRAME_POINTER based_on_x29
/* stp x29,x30,[sp,#-32]!; mov x29,sp; blr x0; ldp x29,x30,[sp],#32; ret */
#define WITH_FRAME_POINTER "\xfd\x7b\xbe\xa9\xfd\3\0\x91\0\0\x3f\xd6\xfd\x7b\xc2\xa8\xc0\3\x5f\xd6"
/* str x30,[sp,#-32]!; blr x0; ldr x30,[sp],#32; ret */
#define WITHOUT_FRAME_POINTER "\xfe\x0f\x1e\xf8\0\0\x3f\xd6\xfe\7\x42\xf8\xc0\3\x5f\xd6"
#else
#define BASED_ON_FRAME_POINTER based_on_rbp
/* push %rbp; mov %rsp,%rbp; sub $32,%rsp; call *%rdi; leave; ret */
#define WITH_FRAME_POINTER "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3"
/* sub $24,%rsp; call *%rdi; add $24,%rsp; ret */
#define WITHOUT_FRAME_POINTER "\x48\x83\xec\x18\xff\xd7\x48\x83\xc4\x18\xc3"
#endif

/* In frames_CPU.S. Each calls `parked` in the end. */
void BASED_ON_FRAME_POINTER(void), past_symbol_end(void), without_size(void), without_tables(void),
    with_frame_pointer(void);

static const char *argument;

WHOLE void parked(void)
{
    ready();
    PARK();
}

FRAME void use(void *bytes)
{
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

FRAME void with_alloca(size_t size)
{
    use(alloca(size));
    if (size > 100)
        with_alloca(size / 100);
    else
        parked();
    KEEP_FRAME();
}

FRAME void realigned(size_t size)
{
    char aligned[64] __attribute__((aligned(256)));
    use(aligned);
    use(alloca(size));
    parked();
    KEEP_FRAME();
}

#define CALLER(name, call) \
    FRAME void name(void)  \
    {                      \
        call;              \
        KEEP_FRAME();      \
    }

CALLER(alloca_twice, with_alloca(5000))
CALLER(realign, realigned(100))
CALLER(registers, BASED_ON_FRAME_POINTER())
CALLER(unnamed, past_symbol_end())
CALLER(unsized, without_size())
CALLER(no_tables, without_tables())
CALLER(pointer, with_frame_pointer())
CALLER(in_context, parked())

FRAME void context(void)
{
    static char stack[1 << 16];
    static ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&there, in_context, 0);
    swapcontext(&here, &there);
}

static void handle(int number, void (*handler)(int))
{
    sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL);
}

FRAME void on_second(int number __attribute__((unused)))
{
    parked();
    KEEP_FRAME();
}

FRAME void on_first(int number __attribute__((unused)))
{
    raise(SIGUSR2);
    KEEP_FRAME();
}

FRAME void on_crash(int number __attribute__((unused)))
{
    parked();
    KEEP_FRAME();
}

FRAME void nested(void)
{
    handle(SIGUSR1, on_first);
    handle(SIGUSR2, on_second);
    raise(SIGUSR1);
    KEEP_FRAME();
}

FRAME void call_null(void)
{
    static void (*volatile nothing)(void);
    handle(SIGSEGV, on_crash);
    nothing(); // NOLINT(clang-analyzer-core.CallAndMessage): the crash is the point
    KEEP_FRAME();
}

FRAME void spawn_blocked(void)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, argument, O_RDONLY, 0);
    ready();
    posix_spawn(&(pid_t){0}, "/bin/true", &actions, NULL, (char *[]){"true", NULL}, environ);
}

INLINED void inner(void)
{
    parked(); /* the line in inner */
    KEEP_FRAME();
}

INLINED void outer(void)
{
    inner(); /* the line in outer */
}

FRAME void with_inlines(void)
{
    outer(); /* the line in with_inlines */
}

FRAME __attribute__((cold)) void rarely(void)
{
    KEEP_FRAME();
}

FRAME void with_cold_part(void)
{
    if (forever) {
        rarely();
        parked();
    }
    use(NULL);
    KEEP_FRAME();
}

FRAME void smash(void)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = NULL;
    parked();
    KEEP_FRAME();
}

static void *generated;

static void name_generated(const char *name)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
    dprintf(fd, "%lx 20 %s\n", (unsigned long)generated, name);
    close(fd);
}

static void rename_generated(int number __attribute__((unused)))
{
    name_generated("JS:*optimized app.js:7");
}

/* Has a valid frame pointer. An unwinder that used it for a callee without one would skip this
 * frame. */
FRAME void run_generated(const char *code, size_t size)
{
    use(alloca(size));
    generated = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    need(generated != MAP_FAILED, "mmap");
    memcpy(generated, code, size);
    __builtin___clear_cache(generated, (char *)generated + size);
    need(mprotect(generated, size, PROT_READ | PROT_EXEC) == 0, "mprotect");
    name_generated("JS:~handler app.js:7");
    handle(SIGUSR1, rename_generated);
    ((void (*)(void (*)(void)))generated)(parked);
    KEEP_FRAME();
}

CALLER(jit, run_generated(WITH_FRAME_POINTER, sizeof WITH_FRAME_POINTER))
CALLER(jit_bare, run_generated(WITHOUT_FRAME_POINTER, sizeof WITHOUT_FRAME_POINTER))

FRAME void *bystander(void *unused)
{
    parked();
    return unused;
}

/* Waits for SIGUSR1, so that the test can first let the other thread block. */
FRAME void aborts(void)
{
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    spawn(bystander, NULL);
    sigwait(&go, &(int){0});
    abort();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"alloca", alloca_twice}, {"realigned", realign},    {"registers", registers},
        {"context", context},     {"nested", nested},        {"null", call_null},
        {"spawn", spawn_blocked}, {"inlined", with_inlines}, {"cold", with_cold_part},
        {"unnamed", unnamed},     {"unsized", unsized},      {"no-tables", no_tables},
        {"pointer", pointer},     {"smashed", smash},        {"jit", jit},
        {"jit-bare", jit_bare},   {"abort", aborts},         {0},
    };
    argument = argv[argc - 1];
    return run_scenario(scenarios, argc, argv);
}
