/* What belongs to a whole process that runs PHP. What belongs to a thread is in stack/thread.h. */
#pragma once

#include "base/hash.h"
#include "php/build.h"
#include "php/php.h"

/* A thread that runs PHP, or once did. */
struct known_thread {
    pid_t tid;
    bool runs_php;
    uint64_t thread_pointer, record; /* TSRM's; both are 0 unless PHP is thread-safe */
    struct php_thread *reader;
};

struct php_process {
    struct address_space *space;
    struct memory *memory;
    struct php_build build;
    struct php_options options;
    VECTOR(struct known_thread) threads; /* by id */

    /* Used by `php_join`. */
    struct id_map code_kinds;     /* by address */
    VECTOR(uint8_t) native_kinds; /* one for each native frame of the stack at hand */
};

/* NULL unless the thread runs PHP. `php` may be NULL. */
const struct known_thread *php_find_thread(const struct php_process *php, pid_t tid);

static inline struct php_globals php_globals_of(const struct php_process *php,
                                                const struct known_thread *thread)
{
    return php->build.thread_safe
               ? tsrm_globals(&php->build.tsrm, thread->record, thread->thread_pointer)
               : php->build.globals;
}
