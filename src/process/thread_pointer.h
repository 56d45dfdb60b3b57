#pragma once

#include <sys/types.h>

#include "arch/arch.h"
#include "process/memory.h"

/* A live thread's pthread_t, found without stopping it; 0 if its C library isn't glibc. */
uint64_t thread_pointer_find(const struct arch *arch, pid_t tid, struct memory *memory);

/* The same from the register that points to the thread's TLS, on a CPU where that follows the
 * descriptor. This knows musl too. */
uint64_t thread_pointer_below(const struct arch *arch, uint64_t tls, pid_t tid,
                              struct memory *memory);
