/* Usage: other-php VERSION API DEBUG THREAD_SAFE [THREADS]
 *
 * Exports what a PHP of that build says about itself, for the builds that no package provides.
 * With THREADS, it also acts as TSRM does: that many threads take globals, and the last one spins.
 */
#include <pthread.h>
#include <stddef.h>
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

struct record {
    void **globals;
    int count;
    pthread_t owner;
    char *by_id[1];
    char executor[4096], sapi[4096];
};

int executor_globals_id;
size_t executor_globals_offset = offsetof(struct record, executor);
size_t sapi_globals_offset = offsetof(struct record, sapi);
static pthread_key_t key;
static pthread_barrier_t started;

static void *take_globals(void *spins)
{
    struct record *record = calloc(1, sizeof *record);
    *record =
        (struct record){(void **)record->by_id, 1, pthread_self(), .by_id = {record->executor}};
    pthread_setspecific(key, record);
    pthread_barrier_wait(&started);
    for (;;)
        if (!spins)
            pause();
    return NULL;
}

static void start_threads(unsigned count)
{
    pthread_t thread;
    executor_globals_id = 1;
    pthread_key_create(&key, NULL);
    pthread_barrier_init(&started, NULL, count + 1);
    for (unsigned i = 1; i <= count; i++)
        pthread_create(&thread, NULL, take_globals, i == count ? &key : NULL);
    pthread_barrier_wait(&started);
}

__attribute__((noinline)) void execute_ex(void)
{
    puts("ready");
    fflush(stdout);
    for (;;)
        pause();
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    core.version = argv[1];
    core.api = (uint32_t)strtoul(argv[2], NULL, 10);
    core.debug = *argv[3] == '1';
    core.thread_safe = *argv[4] == '1';
    if (argc > 5)
        start_threads((unsigned)strtoul(argv[5], NULL, 10));
    execute_ex();
}
