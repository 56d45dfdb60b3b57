#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

#ifdef XHSTACK_STATIC

/* A library would bring the system's libc along, and two in one process corrupt each other. */
struct error *library_load(const char *file, const char *package,
                           const struct library_function *functions, size_t count)
{
    (void)package, (void)functions, (void)count;
    return error_new("this static build of xhstack can't load %s; use an ordinary build", file);
}

#else

struct error *library_load(const char *file, const char *package,
                           const struct library_function *functions, size_t count)
{
    void *library = dlopen(file, RTLD_NOW);
    if (!library)
        return error_new("%s; install %s", dlerror(), package);
    for (size_t i = 0; i < count; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            return error_new("%s lacks %s; install a later %s", file, functions[i].name, package);
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    return NULL;
}

#endif
