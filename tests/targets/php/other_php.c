/* Usage: other-php VERSION API DEBUG THREAD_SAFE
 *
 * Exports what a PHP of that build says about itself, for the builds that no package provides. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct module {
    uint16_t size;
    uint32_t api;
    uint8_t debug, thread_safe;
    const void *ini, *dependencies, *name, *functions, *hooks[5], *version;
} core = {.name = "Core"};

static const struct module *buckets[] = {&core};

struct {
    uint64_t head[2];
    const void *buckets;
    uint32_t used;
} module_registry = {.buckets = buckets, .used = 2};

char executor_globals[4096], sapi_globals[4096], sapi_module[4096];

__attribute__((noinline)) void execute_ex(void)
{
    puts("ready");
    fflush(stdout);
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    core.version = argv[1];
    core.api = (uint32_t)strtoul(argv[2], NULL, 10);
    core.debug = *argv[3] == '1';
    core.thread_safe = *argv[4] == '1';
    execute_ex();
}
