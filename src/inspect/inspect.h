/* What is asked of a look at a process, and what it gives. */
#pragma once

#include "base/buffer.h"
#include "php/php.h"
#include "process/wait/wait.h"

enum frames_shown { FRAMES_ALL, FRAMES_NATIVE, FRAMES_PHP };

enum stop_policy {
    STOP_IF_NEEDED, /* one thread at a time, if it is running or can't be unwound otherwise */
    STOP_NEVER,
    STOP_ALL_AT_ONCE,
};

/* All zeroes gives the defaults. */
struct inspect_options {
    enum frames_shown frames;
    enum stop_policy stops;
    bool names_only; /* no files, lines or inlined frames */
    bool vm_frames;  /* keep the PHP interpreter's dispatch frames */
    struct php_options php;
};

enum frame_kind { FRAME_NATIVE, FRAME_PHP };

struct frame {
    enum frame_kind kind;
    struct str function; /* empty without a symbol */
    struct str file;     /* empty when unknown */
    uint32_t line;       /* 0 when unknown */
    uint32_t first_line; /* where the function is declared; 0 when unknown */

    /* Native frames only. */
    uint64_t address;
    struct str module;
    uint64_t function_offset;
    bool inlined; /* into the next frame, whose address it shares */
    bool signal_trampoline;
};

#define SIGNAL_FRAME_NAME STR("<signal handler called>")

/* What a frame is called in a call chain: its function, or "module+0xOFFSET" without one.
 * The result may live in `scratch`. */
struct str frame_name(const struct frame *frame, struct buffer *scratch);

struct thread_dump {
    pid_t tid;
    struct str name;
    char state;              /* as ps shows it; 0 in a core file */
    uint64_t thread_pointer; /* 0 if unknown */
    struct wait wait;
    bool deadlocked;
    bool runs_php, php_idle;
    struct php_request request;
    const struct frame *frames; /* leaf first */
    size_t frame_count;
    struct str cut_reason; /* why the stack stops short of its root; empty if it doesn't */
};

struct process_dump {
    pid_t pid;
    struct str command, executable;
    int signal;                  /* in a core file, what ended it */
    pid_t signalled_tid;         /* and the thread that took the signal */
    struct thread_dump *threads; /* the main thread first, then by age */
    size_t thread_count;
};

/* Owns all that it refers to. All zeroes is empty. */
struct dump {
    VECTOR(struct process_dump) processes;
    int64_t time_ns; /* since the epoch; 0 for a core file */
    struct arena arena;
};

void dump_deinit(struct dump *dump);

/* Whom the thread waits for, a lock's holder or a thread or child to end; 0 for nobody. */
static inline pid_t thread_waits_for(const struct thread_dump *thread)
{
    return thread->wait.holder ? thread->wait.holder : thread->wait.awaited;
}

/* Whether `thread_waits_for` means one thread, not a whole process. */
static inline bool waits_for_a_thread(const struct thread_dump *thread)
{
    return str_equal(thread->wait.syscall, STR("futex"));
}

/* NULL if it isn't in the dump. `process` may be NULL. */
struct thread_dump *dump_find_thread(const struct dump *dump, pid_t tid,
                                     const struct process_dump **process);

/* True for one thread of each deadlock, the one with the lowest id. */
bool dump_leads_deadlock(const struct dump *dump, const struct thread_dump *thread);
