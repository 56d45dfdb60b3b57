/* Classifying the lines of a stack log. */
#pragma once

#include "base/buffer.h"
#include "formats/stacklog/frame.h"

enum log_line_kind {
    LINE_FRAME,
    LINE_THREAD,  /* a stack's heading */
    LINE_PROCESS, /* the heading of a process's threads */
    LINE_IDLE,    /* xhstack's word for a PHP worker with no frames */
    LINE_TRUNCATED,
    LINE_GDB_GAVE_UP,
    LINE_ELFUTILS_GAVE_UP,
    LINE_BEFORE_LONE_FRAME, /* gdb shows a single frame next, which is not a stack */
    LINE_BEFORE_STACK,      /* gdb was asked for a stack */
    LINE_NOISE,             /* known not to be part of a stack: a blank, a rule, a message */
    LINE_OTHER,             /* may continue the line before it */
};

/* Its strings point into `text`. */
struct log_line {
    enum log_line_kind kind;
    struct str text; /* without indentation or a prefix, such as a time stamp */
    size_t indent;

    /* The rest is set only for the kinds that it belongs to. */
    enum log_dialect dialect; /* this and the next three are LINE_THREAD's; LINE_PROCESS has `id` */
    struct str id, name;      /* either may be empty */
    int64_t thread_count;
    struct str reason; /* of LINE_TRUNCATED and LINE_ELFUTILS_GAVE_UP */
};

/* Does what `terminal_clean_line` does, and also turns the non-breaking spaces of text copied from
 * a web page into plain ones. */
struct str log_line_clean(struct str text, struct buffer *scratch);

void log_line_parse(struct str text, struct log_line *line);

/* Whether the line is a shell's prompt or a date. A piece of a frame that merely contains one
 * doesn't count. */
bool log_line_is_from_shell(const struct log_line *line);
