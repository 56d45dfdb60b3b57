/* What is asked of a look at a process, and what it gives. */
#pragma once

#include "php/php.h"
#include "process/wait.h"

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

    /* Native frames only. */
    uint64_t address;
    struct str module;
    uint64_t function_offset;
    bool inlined; /* into the next frame, whose address it shares */
    bool signal_trampoline;
};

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
    struct str command;
    int signal;                  /* in a core file, what ended it */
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
