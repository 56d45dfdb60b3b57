/* The system call that a thread is blocked in, as /proc/PID/task/TID/syscall tells it. */
#pragma once

#include <stdint.h>

enum { NOT_IN_A_SYSCALL = -1, SYSCALL_ARGUMENTS = 6 };

struct blocked_call {
    long number; /* NOT_IN_A_SYSCALL in a page fault, or when stopped between calls */
    uint64_t arguments[SYSCALL_ARGUMENTS];
    uint64_t sp, pc;
};
