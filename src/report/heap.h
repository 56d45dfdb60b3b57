/* Who holds the memory in a snapshot of a heap, or what has grown since an earlier one. */
#pragma once

#include "profile/profile.h"
#include "report/view.h"

struct heap_report {
    const struct profile *heap;
    const struct profile *before; /* may be NULL */
    size_t limit;                 /* most rows in a list; 0 for the default */
    int64_t pause_ns;             /* for JSON: how long the process was stopped */
    bool is_best_effort;          /* for JSON: the heap changed while it was copied */
};

void report_heap_text(const struct heap_report *report, const struct view *view);
void report_heap_json(const struct heap_report *report, FILE *stream);
