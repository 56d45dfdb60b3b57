/* One profile, of either shape, as text or as JSON. */
#pragma once

#include "base/json_writer.h"
#include "profile/profile.h"
#include "report/view.h"

enum report_kind {
    REPORT_FUNCTIONS, /* the top functions, and the repeated queries if there are any */
    REPORT_CHAINS,    /* each unique call chain, merged over labels, the heaviest first */
    REPORT_FUNCTION,  /* one function, with its callers and callees */
    REPORT_QUERIES,   /* all queries and URLs */
};

enum report_order { ORDER_SELF, ORDER_INCLUSIVE, ORDER_NAME };

/* All zeroes gives the top functions by the default metric. */
struct report_options {
    enum report_kind kind;
    struct str function; /* REPORT_FUNCTION's: a whole name, or a part that only one name has */
    struct str match;    /* list only the functions whose names hold this */
    struct str metric;   /* to sort by, and the value of chains; empty for the profile's default */
    enum report_order order;
    size_t limit;    /* most rows in a list; 0 means all, but 30 for top functions as text */
    bool one_metric; /* leave out the other metrics' columns */
    bool average;    /* show the average of the runs, rather than their sum */
    bool no_heading; /* the caller prints the totals and the profile's notes */
};

/* Prints nothing if it fails. */
struct error *report_text(const struct profile *profile, const struct report_options *options,
                          const struct view *view) MUST_USE;

/* Writes members into an object that the caller has opened. */
struct error *report_json(const struct profile *profile, const struct report_options *options,
                          struct json_writer *json) MUST_USE;
