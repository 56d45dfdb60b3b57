/* What kind of line a stack log's line is. */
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
    LINE_BEFORE_LONE_FRAME, /* gdb shows one frame after it, which is no stack */
    LINE_BEFORE_STACK,      /* gdb was asked for a stack */
    LINE_NOISE,             /* known to be none of a stack: a blank, a rule, a message */
    LINE_OTHER,             /* may continue the line before it */
};

/* Its strings point into `text`. */
struct log_line {
    enum log_line_kind kind;
    struct str text; /* without indentation or a prefix, such as a time stamp */
    size_t indent;

    /* The rest is set only for the kinds that it belongs to. */
    enum log_dialect dialect; /* of LINE_THREAD, with the next three; LINE_PROCESS has an id */
    struct str id, name;      /* either may be empty */
    int64_t thread_count;
    struct str reason; /* of LINE_TRUNCATED */
};

/* As `terminal_clean_line`, and with plain spaces for those that a web page made non-breaking. */
struct str log_line_clean(struct str text, struct buffer *scratch);

void log_line_parse(struct str text, struct log_line *line);

/* Whether it is a shell's prompt or a date, rather than a piece of a frame that holds one. */
bool log_line_is_from_shell(const struct log_line *line);
