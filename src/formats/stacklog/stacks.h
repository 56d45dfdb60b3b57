/* Putting a log's frames together into stacks, and keeping count of what didn't fit. */
#pragma once

#include "base/buffer.h"
#include "formats/stacklog/dates.h"
#include "formats/stacklog/line.h"
#include "profile/profile.h"

/* All problems of one kind, which are reported in a single warning. */
struct log_problem {
    uint64_t count, first_line;
};

/* A frame that was understood. */
struct log_known_frame {
    uint32_t number, location;
    enum log_dialect dialect;
    uint32_t address_size;
};

struct log_stacks {
    struct profile profile;
    /* gdb is about to show a single frame, as it does on opening a core file. That frame must not
     * be counted as a stack. */
    bool expects_lone_frame;
    struct log_problem unread, gaps, given_up, cut, frameless;
    struct log_dates dates;

    /* The stack that is being read. */
    struct log_stack {
        enum log_dialect dialect;
        uint64_t heading_line, first_line; /* 0 without a heading, and without a frame */
        struct log_date date;              /* the last before its first frame */
        uint32_t labels;
        int64_t threads;
        uint32_t frames, next_number, address_size;
        bool lacks_leaf, ends_unread;
        /* Unknown lines since the last frame; a problem only if a frame follows. */
        struct log_problem strays;
    } current;
    location_chain locations; /* its frames, leaf first */

    struct buffer pid;
};

void log_stacks_init(struct log_stacks *stacks);
void log_stacks_deinit(struct log_stacks *stacks);

/* Each of these takes what was found at a line of the log, and ends the last stack if need be. */
struct error *log_stacks_heading(struct log_stacks *stacks, const struct log_line *heading,
                                 uint64_t line) MUST_USE;
struct error *log_stacks_frame(struct log_stacks *stacks, struct log_known_frame known,
                               uint64_t line) MUST_USE;
struct error *log_stacks_unread_frame(struct log_stacks *stacks, uint32_t number,
                                      uint64_t line) MUST_USE;

/* `root` is a location to put beyond the stack's last frame, or NO_ID. */
struct error *log_stacks_end(struct log_stacks *stacks, uint32_t root) MUST_USE;

void log_problem_add(struct log_problem *problem, uint64_t count, uint64_t line);

void log_stacks_warn(const struct log_stacks *stacks, const char *file, struct warnings *warnings);
