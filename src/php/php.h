/* PHP's own stack and request, read out of a process's memory.
 * This is the only header of the folder that other folders use. */
#pragma once

#include "base/arena.h"
#include "php/value.h"
#include "process/copy_plan.h"
#include "symbols/address_space.h"

struct php_options {
    const char *layout_path; /* a layout that the user made; may be NULL */
    bool show_query;         /* keep the values in URLs and SQL, and sessions' ids */
    bool skip_lines;         /* leave each frame's `line` 0, which saves reads */
    bool arguments, locals;  /* read these for each frame of a thread that is held still */
};

static inline bool php_wants_values(const struct php_options *options)
{
    return options->arguments || options->locals;
}

/* Fails if the user's layout can't be used. Call it before any process is read. */
struct error *php_options_check(const struct php_options *options) MUST_USE;

/* The PHP in one process. */
struct php_process;

/* `*php` is NULL for a process without PHP. An error says why a PHP can't be read, and what to do
 * about it; with the code EAGAIN, it is starting or ending, which is no fault.
 * `space` and `memory` must outlive the result. */
struct error *php_open(struct address_space *space, struct memory *memory, pid_t pid,
                       const struct php_options *options, struct php_process **php) MUST_USE;

/* NULL is allowed. */
void php_close(struct php_process *php);

/* Fails if values are wanted, and this PHP's layout doesn't describe them. Stacks can still be
 * read. NULL is allowed. */
struct error *php_check_values(const struct php_process *php) MUST_USE;

/* Whether threads other than the main one can run PHP. False if `php` is NULL. */
bool php_is_thread_safe(const struct php_process *php);

/* Whether that thread has a PHP stack of its own now. False if `php` is NULL. In a thread-safe PHP
 * the answer changes over time and takes `thread_pointer`, and the functions below know a thread as
 * it was when this last asked. It may allocate, so don't call it during a stop. */
bool php_runs_on(struct php_process *php, pid_t tid, uint64_t thread_pointer);

/* Its last answer. */
bool php_knows_thread(const struct php_process *php, pid_t tid);

/* For a thread that has ended, whose id another may get. NULL is allowed. */
void php_forget_thread(struct php_process *php, pid_t tid);

struct php_frame {
    struct str function;                   /* as the extension names it */
    struct str file;                       /* empty for a builtin */
    uint32_t line;                         /* where it is now; 0 unless certain */
    uint32_t first_line;                   /* where it is declared; 0 for a builtin */
    const struct php_frame_values *values; /* NULL unless they were read */
};

struct php_request {
    struct str method, script; /* empty when unknown; the command line has only a script */
    struct str uri, path;      /* as the client asked, with and without the query */
    int64_t start_ns;          /* since the epoch; 0 when unknown */
};

/* In bytes, as memory_get_usage(), memory_get_peak_usage() and memory_limit have them. */
struct php_memory {
    int64_t used; /* 0 when unknown */
    int64_t peak;
    int64_t limit; /* -1 for none */
};

enum php_state {
    PHP_NONE,       /* the thread has no PHP stack */
    PHP_RUNNING,    /* a request is under way, though perhaps no PHP code */
    PHP_IDLE,       /* between requests */
    PHP_UNREADABLE, /* every one of several reads was inconsistent */
};

/* All zeroes is PHP_NONE. It lasts until the same thread is read again. */
struct php_stack {
    enum php_state state;
    const struct php_frame *frames; /* leaf first */
    size_t frame_count;
    struct php_request request;
    struct php_memory memory;

    /* Private. */
    struct php_process *process;
    struct php_thread *thread;
    const struct frame_role *roles; /* one for each frame */
    uint32_t line_in_register;      /* the leaf's line, valid only if no JIT code is running it */
    uint32_t saved_line;            /* or this one, valid only while the leaf loads a file */
};

static inline bool php_stack_was_read(const struct php_stack *stack)
{
    return stack->state == PHP_RUNNING || stack->state == PHP_IDLE;
}

enum php_motion {
    PHP_MAY_BE_RUNNING, /* the reader checks for itself that nothing moved */
    PHP_HELD_STILL,     /* it is stopped; or blocked, and the caller checks that it stayed so */
};

/* Reads a thread's PHP stack. It does nothing but read memory, so it may run during a stop.
 * `registers` are given only if they are from that stop, or from a core file. */
void php_read(struct php_process *php, pid_t tid, enum php_motion motion,
              const struct registers *registers, struct php_stack *stack);

/* Reads only the stack's `state` and its request's `start_ns`, with one small read. */
void php_glance(struct php_process *php, pid_t tid, struct php_stack *stack);

/* A running thread's stack can be of one known instant only if the kernel copies it. This says what
 * it should copy. */
void php_plan_copy(struct php_process *php, pid_t tid, struct copy_plan *plan);

/* As `php_read`, from that copy. `copy` gives live memory for all else. */
void php_read_copy(struct php_process *php, pid_t tid, struct memory *copy,
                   const struct registers *registers, struct php_stack *stack);

struct php_query {
    struct str text; /* empty for none, and when in doubt */
    bool is_url;
    bool in_callback; /* the builtin that runs it has called PHP code */
};

/* The SQL or URL that the thread is waiting for, given the stack that was last read from it. The
 * thread may be running, but must still be in that call. */
struct php_query php_read_query(const struct php_stack *stack, struct arena *arena);

/* `text` with "sess_***" for the name of each session's file in it. */
struct str php_hide_session_ids(struct str text, struct arena *arena);

/* The native frames of the same thread at the same instant. */
struct native_addresses {
    const uint64_t *addresses; /* leaf first, each within its frame's current instruction */
    size_t count;
    bool whole; /* they reach the root */
};

/* One frame of a mixed stack. */
struct mixed_frame {
    bool is_php;
    uint32_t index; /* into the native or the PHP frames */
    /* A PHP frame's line. The running function may have one here though its `php_frame` has none,
     * when the native frames confirm the line that the registers or its frame gave. */
    uint32_t line;
};

typedef VECTOR(struct mixed_frame) mixed_stack;

/* Puts the PHP frames in their places among the native ones, leaf first, replacing what `mixed`
 * held. With `fold`, the interpreter's dispatch frames are left out. No PHP frame is lost, even
 * where the native stack is cut. */
void php_join(const struct php_stack *stack, struct native_addresses native, bool fold,
              mixed_stack *mixed);

/* Code from PHP's JIT runs on the interpreter's C frame. If `address` is in such code, returns an
 * address in the interpreter's body, whose unwind rule then applies. Otherwise returns 0. */
uint64_t php_find_jit_host(struct address_space *space, uint64_t address);
