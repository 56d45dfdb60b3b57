/* What belongs to a whole process that runs PHP. What belongs to a thread is in stack/thread.h. */
#pragma once

#include "base/hash.h"
#include "php/build.h"
#include "php/php.h"

struct php_process {
    struct address_space *space;
    struct php_build build;
    pid_t pid;
    bool wants_values;
    struct php_thread *main_thread; /* the only one that runs PHP */

    /* Used by `php_join`. */
    struct id_map code_kinds;     /* by address */
    VECTOR(uint8_t) native_kinds; /* one for each native frame of the stack at hand */
};
