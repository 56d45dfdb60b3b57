/* Xdebug writes a block for every call, as the call returns, and in it a line for each call that
 * this one made. So its file holds the whole call tree, which callgrind's format otherwise loses.
 */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

enum { CALL_LOG_COSTS = 2 }; /* time and memory */

struct logged_call {
    uint32_t function, line;
    uint32_t line_in_caller, callee_count;
    int64_t costs[CALL_LOG_COSTS]; /* its own */
};

struct call_site {
    uint32_t callee, line;
};

/* All zeroes is empty. */
struct call_log {
    /* The blocks don't nest, as with Fibers, or are too many to keep. No tree can be made. */
    bool is_broken;

    /* Private. */
    VECTOR(struct logged_call) calls; /* in order of return */
    VECTOR(uint32_t) unclaimed;       /* the calls whose caller has not returned yet */
    struct logged_call open;
    bool has_open;
    VECTOR(struct call_site) sites; /* of the open block */
};

void call_log_deinit(struct call_log *log);

/* Starts a block, and ends the last. The two after it add to that block. */
void call_log_start(struct call_log *log, uint32_t function);
void call_log_set_costs(struct call_log *log, uint32_t line, const int64_t *costs);
void call_log_add_callee(struct call_log *log, uint32_t callee, uint32_t line);

/* Ends the last block. */
void call_log_end(struct call_log *log);

/* Adds the calls to a tree that has their functions. Its metrics are one or both of the costs, and
 * then the calls. */
struct error *call_log_fill_tree(const struct call_log *log, struct profile *tree) MUST_USE;

/* Xdebug's name for a function, as the extension would give it: "Cart::total" for "Cart->total".
 * The result points into `name` or `scratch`. */
struct str xdebug_function_name(struct str name, struct buffer *scratch);
