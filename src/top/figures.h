/* What the live view shows, as lines of text: a heading, the top functions, and the threads. */
#pragma once

#include "base/arena.h"
#include "profile/summary.h"
#include "report/report.h"

/* The texts may be any bytes. */
struct live_thread {
    int64_t id;
    char state;
    struct str name, request;
    struct str wait; /* or the function that it runs */
};

/* One moment's contents, all borrowed. */
struct live_data {
    struct str title;
    const struct summary *summary; /* of samples; its profile's notes are shown too */
    const struct live_thread *threads;
    size_t thread_count;
};

enum live_pane { PANE_FUNCTIONS, PANE_THREADS };

/* What the user chose. All zeroes is the default. */
struct live_choices {
    enum report_order order;
    struct str filter; /* show only the rows that hold this */
    bool hide_threads;
    size_t scroll[2]; /* by pane: rows to skip */
};

struct live_line {
    struct str text; /* printable, and no wider than was asked for */
    enum tint tint;
    bool is_header;
};

/* All zeroes is empty. */
struct live_page {
    VECTOR(struct live_line) lines;
    struct arena arena;
};

void live_page_deinit(struct live_page *page);

/* Fills an empty page with at most `height` lines, and brings the scrolling back into range. */
void live_lay_out(const struct live_data *data, struct live_choices *choices, size_t width,
                  size_t height, struct live_page *page);

/* The same as a plain table, for a stream that is no screen. */
void live_print(const struct live_data *data, const struct view *view);
