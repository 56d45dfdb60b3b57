/* A library for plugins.c, built once for each PLUGIN name. The builds are laid out alike, so one
 * loaded in another's place has different names at the same addresses. */
#include "target.h"

#define JOIN(a, b) a##_##b
#define NAMED(plugin, name) JOIN(plugin, name)

FRAME void NAMED(PLUGIN, hidden)(void (*callback)(void))
{
    callback();
    KEEP_FRAME();
}

WHOLE void NAMED(PLUGIN, exported)(void (*callback)(void))
{
    NAMED(PLUGIN, hidden)(callback);
    KEEP_FRAME();
}

/* The dynamic linker runs this at the first call of `lazily_bound`, on a frame based on rbx. */
__attribute__((used)) static void (*resolve_slowly(void))(void)
{
    ready();
    PARK();
    return NULL;
}

void lazily_bound(void) __attribute__((ifunc("resolve_slowly")));
