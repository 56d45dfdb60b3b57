/* What the readers in this folder share. Each reads another tool's text, in which stacks follow one
 * another, leaf first, and each counts as one sample. */
#pragma once

#include "formats/io/input_file.h"
#include "formats/io/thread_stacks.h"
#include "formats/tools/stack_times.h"

/* The labels that a stack may have. */
enum stack_label {
    STACK_PID,
    STACK_TID,
    STACK_THREAD,
    STACK_EVENT,
    STACK_POOL,
    STACK_SCRIPT,
    STACK_PATH,
    STACK_LABEL_COUNT,
};

struct stack_text {
    struct profile profile;
    struct stack_times times;

    /* The stack that is being read. `stack_text_end` clears all this. */
    location_chain frames;
    enum run_state state;
    int64_t time_ns, request_start_ns; /* 0 if unknown */
    struct buffer labels[STACK_LABEL_COUNT];

    /* Private. */
    struct input_file *input;
    uint64_t unread, first_unread_line;
};

struct stack_syntax {
    const char *tool; /* for messages */
    /* The line is trimmed, and free of what a terminal adds. */
    struct error *(*read_line)(struct stack_text *text, struct str line);
    /* Ends the last stack. */
    struct error *(*finish)(struct stack_text *text);
};

/* Whether `fits` accepts a line of `start`, each trimmed as for `read_line`. */
bool stack_text_has_line(struct str start, bool (*fits)(struct str line));

/* Reads the input, and gives the sink one profile. `text` starts as zeroes, but for what it knows
 * of `times`. */
struct error *stack_text_read(struct stack_text *text, const struct stack_syntax *syntax,
                              struct input_file *input, struct profile_sink *sink) MUST_USE;

void stack_text_label(struct stack_text *text, enum stack_label label, struct str value);

struct error *stack_text_push(struct stack_text *text, const struct logged_frame *frame) MUST_USE;

/* Ends the frames with the mark of a truncated stack. */
struct error *stack_text_truncate(struct stack_text *text, struct str reason) MUST_USE;

/* For a line that was not understood. Unless it is a shell's, it is counted in a warning; if it
 * ends the file without a newline, the file was cut off. */
struct error *stack_text_unread(struct stack_text *text, struct str line) MUST_USE;

/* Adds the stack to the profile, if it has frames. */
struct error *stack_text_end(struct stack_text *text) MUST_USE;

/* Reads "5416.680554" without losing a digit. */
bool parse_seconds(struct str text, int64_t *nanoseconds);
