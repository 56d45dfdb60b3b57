/* Runs, for ever, through the code that is hardest to interrupt: prologues, epilogues, PLT stubs
 * and the vDSO. Every sample must lead through `steps` to main. */
#include <alloca.h>
#include <time.h>

#include "target.h"

static const char *volatile text = "x";

FRAME size_t leaf(void)
{
#ifdef __aarch64__
    __asm__ volatile("" ::: "x19", "x20", "x21", "x27", "x28");
#else
    __asm__ volatile("" ::: "rbx", "r12", "r13", "r14", "r15");
#endif
    return strlen(text);
}

FRAME size_t with_alloca(size_t size)
{
    __asm__ volatile("" : : "r"(alloca(size)) : "memory");
    return leaf() + 1;
}

FRAME void steps(void)
{
    struct timespec now;
    ready();
    for (size_t i = 0; forever; i++) {
        with_alloca(i % 64 + 1);
        if (i % 16 == 0)
            clock_gettime(CLOCK_MONOTONIC, &now);
    }
}

int main(void)
{
    become_target();
    steps();
    return 0;
}
