/* Finds the call path, with lines, of an allocation that is under way. */
#pragma once

#include "profile/profile.h"
#include "sample/stack.h"

/* PHP's VM keeps its current instruction in a register, and stores it in the frame only before
 * what may call or fail. This reads that register, so call it first thing in a function that the
 * VM has called. The result may be anything; site_path() checks it. */
static zend_always_inline const zend_op *site_instruction_register(void)
{
    const zend_op *instruction = NULL;
#if defined(HAVE_GCC_GLOBAL_REGS) && defined(__x86_64__)
    __asm__ volatile("mov %%r15, %0" : "=r"(instruction));
#elif defined(HAVE_GCC_GLOBAL_REGS) && defined(__aarch64__)
    __asm__ volatile("mov %0, x28" : "=r"(instruction));
#endif
    return instruction;
}

/* Cheaply tells most places in the code apart, by the innermost few frames. Use its high bits. */
uint64_t site_hash(const zend_op *in_register);

/* The edge in `profile->paths` for the stack as it is now. Its innermost line is 0 unless it can be
 * trusted. */
struct edge *site_path(struct stack_reader *reader, struct profile *profile,
                       const zend_op *in_register);
