/* Stacks that lead through libraries, built from plugin.c.
 *
 *   plugins load LIBRARY NAME [LIBRARY NAME]...
 *       waits in until_told < NAME_hidden < NAME_exported < run_plugin < main, for each in turn;
 *       SIGUSR1 unloads one and loads the next, and the process ends after the last
 *   plugins spin LIBRARY NAME [LIBRARY NAME]...
 *       the same, but in the second library it computes, in spin_until_told
 *   plugins swap
 *       computes in libred.so below use_red and in libtan.so below use_tan, by turns and for ever
 *   plugins resolve
 *       waits in the resolver of lazily_bound < (the dynamic linker) < main
 */
#include <dlfcn.h>
#include <signal.h>

#include "target.h"

void lazily_bound(void);

static sigset_t told;

FRAME void until_told(void)
{
    ready();
    sigwait(&told, &(int){0});
}

FRAME void compute(void)
{
    for (volatile int i = 0; i < 100000; i++)
        continue;
}

FRAME void spin_until_told(void)
{
    ready();
    while (sigtimedwait(&told, NULL, &(struct timespec){0}) < 0)
        compute();
}

FRAME void run_plugin(const char *path, const char *name, void (*callback)(void))
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s_exported", name);
    void *library = dlopen(path, RTLD_LAZY);
    void (*run)(void (*)(void)) = library ? dlsym(library, symbol) : NULL;
    need(run, path);
    run(callback);
    dlclose(library);
}

FRAME void use_red(void)
{
    run_plugin("./libred.so", "red", compute);
    KEEP_FRAME();
}

FRAME void use_tan(void)
{
    run_plugin("./libtan.so", "tan", compute);
    KEEP_FRAME();
}

int main(int argc, char **argv)
{
    become_target();
    sigemptyset(&told);
    sigaddset(&told, SIGUSR1);
    sigprocmask(SIG_BLOCK, &told, NULL);
    if (argc == 2 && strcmp(argv[1], "resolve") == 0)
        lazily_bound();
    if (argc == 2 && strcmp(argv[1], "swap") == 0)
        for (ready();; use_tan())
            use_red();
    bool spins = argc > 1 && strcmp(argv[1], "spin") == 0;
    for (int i = 2; i + 1 < argc; i += 2)
        run_plugin(argv[i], argv[i + 1], spins && i == 4 ? spin_until_told : until_told);
    return 0;
}
