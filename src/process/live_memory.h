/* The memory of a running process, read without stopping it. */
#pragma once

#include <sys/types.h>

#include "process/memory.h"

struct live_memory {
    struct memory memory;
    pid_t tid;   /* any thread that is alive: an exited main thread has no memory */
    int failure; /* the errno value of the last read that got nothing */
};

void live_memory_init(struct live_memory *live, pid_t tid);
