/* What the programs that the tests inspect have in common. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Keeps a function whole and under its own name: no inlining, cloning or merging. */
#ifdef __clang__
#define WHOLE __attribute__((noinline))
#else
#define WHOLE __attribute__((noipa))
#endif
#define FRAME static WHOLE
#define INLINED static inline __attribute__((always_inline))

/* Placed after a call, keeps that call from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

#define PARK()   \
    do {         \
        pause(); \
    } while (forever)

enum { LIFETIME_S = 120 };

/* Hides from the compiler that a loop is endless. */
static volatile bool forever __attribute__((unused)) = true;

static inline void need(bool ok, const char *what)
{
    if (!ok) {
        perror(what);
        _exit(1);
    }
}

static inline void ready(void)
{
    need(write(STDOUT_FILENO, "ready\n", 6) == 6, "write");
}

static inline pthread_t spawn(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, body, argument);
    need(errno == 0, "pthread_create");
    return thread;
}

/* Limits the process's life, and lets a sibling inspect it where Yama would allow only ancestors.
 */
static inline void become_target(void)
{
    alarm(LIFETIME_S);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Inlined, so that the scenario's caller is main. The list ends with a null name. */
INLINED int run_scenario(const struct scenario *scenarios, int argc, char **argv)
{
    become_target();
    for (; argc > 1 && scenarios->name; scenarios++) {
        if (strcmp(scenarios->name, argv[1]) == 0) {
            scenarios->run();
            return 0;
        }
    }
    fprintf(stderr, "usage: %s SCENARIO (listed at the top of its source)\n", argv[0]);
    return 2;
}
