/* Stacks that lead through libraries, built from plugin.c.
 *
 *   plugins load LIBRARY NAME [LIBRARY NAME]...
 *       waits in until_told < NAME_hidden < NAME_exported < run_plugin < main, for each in turn;
 *       SIGUSR1 unloads one and loads the next, and the process ends after the last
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

FRAME void run_plugin(const char *path, const char *name)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s_exported", name);
    void *library = dlopen(path, RTLD_LAZY);
    void (*run)(void (*)(void)) = library ? dlsym(library, symbol) : NULL;
    need(run, path);
    run(until_told);
    dlclose(library);
}

int main(int argc, char **argv)
{
    become_target();
    sigemptyset(&told);
    sigaddset(&told, SIGUSR1);
    sigprocmask(SIG_BLOCK, &told, NULL);
    if (argc == 2 && strcmp(argv[1], "resolve") == 0)
        lazily_bound();
    for (int i = 2; i + 1 < argc; i += 2)
        run_plugin(argv[i], argv[i + 1]);
    return 0;
}
