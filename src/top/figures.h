/* What the live view shows, as lines of text: a heading, the top functions, and the threads. */
#pragma once

#include "base/arena.h"
#include "profile/summary.h"
#include "report/report.h"

/* The texts may be any bytes. */
struct top_thread {
    int64_t id;
    char state;
    struct str name, request;
    struct str wait; /* what it waits for, or else the function that it runs */
};

/* What is shown at one moment. All of it is borrowed. */
struct top_data {
    struct str title;
    const struct summary *summary; /* of samples; its profile's notes are shown too */
    const struct top_thread *threads;
    size_t thread_count;
};

enum top_pane { PANE_FUNCTIONS, PANE_THREADS };

/* What the user chose. All zeroes is the default. */
struct top_choices {
    enum report_order order;
    struct str filter; /* show only the rows that contain this */
    bool hide_threads;
    size_t scroll[2]; /* by pane: rows to skip */
};

struct top_line {
    struct str text; /* printable, and no wider than was asked for */
    enum tint tint;
    bool is_header;
};

/* All zeroes is empty. */
struct top_page {
    VECTOR(struct top_line) lines;
    struct arena arena;
};

void top_page_deinit(struct top_page *page);

/* Fills an empty page with at most `height` lines, and clamps the scroll positions in `choices`. */
void top_lay_out(const struct top_data *data, struct top_choices *choices, size_t width,
                 size_t height, struct top_page *page);

/* Prints the same contents as a plain table, for a stream that isn't a terminal. */
void top_print(const struct top_data *data, const struct view *view);
