/* Limits the time and memory that one kind of work on one module may take. A target chooses its own
 * files, and a few bytes in them can ask for any amount of either. A budget that has run out stays
 * so, and has given one warning. One thread uses it at a time. */
#pragma once

#include "base/error.h"
#include "base/str.h"

struct budget {
    struct str owner; /* the module's path */
    const char *loss; /* what the user goes without, for the warning */
    struct warnings *warnings;
    int64_t left_ns; /* of CPU time, so that neither a busy machine nor a download counts */
    uint64_t allowed_bytes, taken_bytes;
    bool is_spent;

    unsigned depth; /* of `budget_begin` calls */
    int64_t charged_until_ns, checked_ns;
};

void budget_init(struct budget *budget, struct str owner, const char *loss,
                 struct warnings *warnings);

/* Allows more memory, in proportion to a file that the work reads. */
void budget_allow_for_file(struct budget *budget, uint64_t size);

/* Time counts between these two, which may nest. If the first fails, don't call the second. */
bool budget_begin(struct budget *budget);
void budget_end(struct budget *budget);

/* Whether to go on. It is cheap enough for every turn of a loop. */
bool budget_lasts(struct budget *budget);

/* Call it before allocating. Memory is never given back. */
bool budget_take(struct budget *budget, uint64_t bytes);
uint64_t budget_bytes_left(const struct budget *budget);

/* Ends the work for a reason of the caller's: "has a table that…". Returns false. */
bool budget_refuse(struct budget *budget, const char *reason);

/* The user wants the program to end: from now on, all budgets together have a few seconds. A signal
 * handler may call it. */
void budgets_hurry(void);
