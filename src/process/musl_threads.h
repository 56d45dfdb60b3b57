/* The threads' descriptors in a live process on musl, which tells the kernel of none. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"
#include "process/memory.h"

struct musl_thread {
    pid_t inner_tid;
    uint64_t descriptor; /* its pthread_t */
};

typedef VECTOR(struct musl_thread) musl_thread_list;

/* Fills an empty list, without a stop. It finds none unless some thread other than the main one is
 * blocked, and can miss some while others start or end. */
void musl_list_threads(pid_t pid, struct memory *memory, musl_thread_list *threads);

/* The descriptor that ends where a thread's TLS begins, as on aarch64; 0 if there is none. */
uint64_t musl_descriptor_below(struct memory *memory, uint64_t tls);
