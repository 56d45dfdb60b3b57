/* One profile, of either shape, as text or as JSON. */
#pragma once

#include "base/json_writer.h"
#include "profile/owners.h"
#include "report/view.h"

enum report_kind {
    REPORT_FUNCTIONS, /* the top functions, and the repeated queries if there are any */
    REPORT_CHAINS,    /* each unique call chain, merged over labels, the heaviest first */
    REPORT_FUNCTION,  /* one function, with its callers and callees */
    REPORT_LINES,     /* the top lines */
    REPORT_SOURCE,    /* one function's source */
    REPORT_QUERIES,   /* all queries and URLs */
};

enum report_order { ORDER_SELF, ORDER_INCLUSIVE, ORDER_NAME };

/* All zeroes gives the top functions by the default metric. */
struct report_options {
    enum report_kind kind;
    /* For REPORT_FUNCTION and REPORT_SOURCE: a whole name, or a part that only one name has. It
     * stands for all its namesakes, unless it has a place as their titles do. */
    struct str function;
    const char *source_folder; /* as `excerpt_read` takes it */
    enum grouping grouping;    /* what the profile's functions stand for */
    struct str match;          /* list only the functions whose names hold this */
    struct str metric; /* to sort by, and the value of chains; empty for the profile's default */
    enum report_order order;
    size_t limit;    /* most rows in a list; 0 means all, but 30 for top functions as text */
    bool one_metric; /* leave out the other metrics' columns */
    bool average;    /* show the average of the runs, rather than their sum */
    bool call_lines; /* show the line of each call, in chains and among callers and callees */
    size_t depth;    /* compare chains by this many of their innermost frames; 0 means all */
    bool one_line;   /* print each chain on one line */
    bool no_heading; /* the caller prints the totals and the profile's notes */
};

/* Prints nothing if it fails. */
struct error *report_text(const struct profile *profile, const struct report_options *options,
                          const struct view *view) MUST_USE;

/* Prints only the lines that say how much of a recording was running, waiting and idle. */
struct error *report_activity(const struct profile *profile, const struct view *view) MUST_USE;

/* How many chains a report of a tree's first metric lists, when nothing limits its rows. */
size_t report_count_chains(const struct profile *tree, const struct report_options *options);

/* Writes members into an object that the caller has opened. */
struct error *report_json(const struct profile *profile, const struct report_options *options,
                          struct json_writer *json) MUST_USE;
