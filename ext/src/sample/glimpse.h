/* A glimpse is a copy of the innermost frames, which the timer's thread makes at the very moment of
 * a tick. PHP's thread gets to the sample only later: by then it is on another line, and the
 * builtin that took the time has returned.
 *
 * PHP runs on while it is glimpsed. So a glimpse's pointers are only numbers, until PHP's thread
 * has found them on its stack, or has proved them with glimpse_function_lasts(). */
#pragma once

#include "base/compat.h"

enum { GLIMPSE_DEPTH = 16, GLIMPSE_QUEUE_SIZE = 16 };

struct glimpsed_frame {
    const zend_execute_data *address;
    /* NULL if the frame has none, or could not be read. */
    const zend_function *function;
    const zend_op *instruction;
};

struct glimpse {
    /* The numbers of the first and the last tick at which this was seen, counted from 1. */
    int64_t first_tick, last_tick;
    /* 0 if no code was running, or if the stack changed too fast to be copied. */
    size_t depth;
    struct glimpsed_frame frames[GLIMPSE_DEPTH]; /* innermost first */
};

/* A queue from the timer's thread to PHP's. Neither ever waits for the other. */
struct glimpses {
    zend_execute_data *const *current_frame;
    /* The start of the heap's first chunk, which is never unmapped, or 0. */
    uintptr_t first_chunk;
    size_t added, removed;
    struct glimpse queue[GLIMPSE_QUEUE_SIZE];
};

/* Lists the builtins for glimpse_function_lasts(). Call once every module has started. */
void glimpse_startup(void);
void glimpse_shutdown(void);

/* For PHP's thread. The second returns false if the queue is empty. */
void glimpses_init(struct glimpses *glimpses);
bool glimpses_remove(struct glimpses *glimpses, struct glimpse *oldest);
/* For the timer's thread. */
void glimpses_add(struct glimpses *glimpses, int64_t tick);

/* Copies from any address, or fails. With `glimpses`, which may be NULL, it is often faster. */
bool glimpse_read(const struct glimpses *glimpses, void *copy, const void *address, size_t size);

/* Whether `function`, which may be any address, is a function that lives until the request ends.
 * Closures and included files don't. */
bool glimpse_function_lasts(const zend_function *function);
