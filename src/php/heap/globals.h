/* Where a walk of one thread's heap starts. */
#pragma once

#include "php/process.h"

enum { PAGE_BYTES = 4096, MOST_GLOBAL_AREAS = 128 };

struct heap_globals {
    uint64_t executor, compiler, basic, output;
    /* These, and the other variables that PHP and its extensions have for the thread. */
    struct global_area {
        uint64_t start, end;
    } areas[MOST_GLOBAL_AREAS];
    size_t area_count;
};

/* False if this PHP doesn't export them. */
bool heap_globals_find(const struct php_process *php, const struct known_thread *thread,
                       struct heap_globals *globals);
