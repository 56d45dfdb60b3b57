/* The options for taking a thread's stack, and the named frames that result. */
#pragma once

#include "base/buffer.h"
#include "capture/stop_policy.h"
#include "php/php.h"

enum frames_shown { FRAMES_ALL, FRAMES_NATIVE, FRAMES_PHP };

/* All zeroes gives the defaults. */
struct inspect_options {
    enum frames_shown frames;
    enum stop_policy stops;
    bool is_sampling; /* rather than making a dump */
    bool kernel_frames;
    bool names_only; /* no files, lines or inlined frames */
    bool vm_frames;  /* keep the PHP interpreter's dispatch frames */
    struct php_options php;
};

enum frame_kind { FRAME_NATIVE, FRAME_PHP, FRAME_KERNEL };

struct frame {
    enum frame_kind kind;
    struct str function;                   /* empty without a symbol */
    struct str file;                       /* empty when unknown */
    uint32_t line;                         /* 0 when unknown */
    uint32_t first_line;                   /* where the function is declared; 0 when unknown */
    const struct php_frame_values *values; /* NULL unless they were read */

    /* Native frames only. */
    uint64_t address;
    struct str module;
    uint64_t function_offset;
    bool inlined; /* into the next frame, whose address it shares */
    bool signal_trampoline;
    bool generated;                    /* by a JIT compiler */
    const struct location *location;   /* all that is known of its address */
    const struct source_frame *source; /* its own part of that */
};

#define KERNEL_MODULE STR("[kernel]")
#define SIGNAL_FRAME_NAME STR("<signal handler called>")

/* What a frame is called in a call chain: its function, or without one "module+0xOFFSET" or
 * "[JIT code]". The result may live in `scratch`. */
struct str frame_name(const struct frame *frame, struct buffer *scratch);
