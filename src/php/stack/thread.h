/* Reads one thread's PHP frames and request, and remembers what its next read can use again. */
#pragma once

#include "php/build.h"
#include "php/php.h"

/* What this folder needs to know about each `php_frame`. */
struct frame_role {
    bool builtin;
    bool entered_from_c; /* if not, it runs in the same interpreter loop as its caller */
    bool starts_fiber;   /* its callers are on another C stack */
    uint64_t handler;    /* a builtin's C function */
    uint64_t address;    /* of its zend_execute_data */
};

struct php_thread;

/* `build` and `memory` must outlive the result. */
struct php_thread *php_thread_new(const struct php_build *build, struct php_globals globals,
                                  struct memory *memory, const struct php_options *options);
void php_thread_free(struct php_thread *thread);

/* For a thread that has taken new globals. */
void php_thread_move(struct php_thread *thread, struct php_globals globals);

/* As `php_read`, `php_glance`, `php_plan_copy`, `php_read_copy` and `php_read_query`. */
void php_thread_read(struct php_thread *thread, enum php_motion motion,
                     const struct registers *registers, struct php_stack *stack);
void php_thread_glance(const struct php_thread *thread, struct php_stack *stack);
void php_thread_plan_copy(struct php_thread *thread, struct copy_plan *plan);
void php_thread_read_copy(struct php_thread *thread, struct memory *copy,
                          const struct registers *registers, struct php_stack *stack);
struct php_query php_thread_read_query(struct php_thread *thread, struct arena *arena);
