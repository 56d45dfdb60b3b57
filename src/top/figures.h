/* What the live view shows, as lines of text: a heading, the top functions, and the threads. */
#pragma once

#include "base/arena.h"
#include "inspect/inspect.h"
#include "profile/summary.h"
#include "report/report.h"

/* The texts may be any bytes. */
struct top_thread {
    int64_t id;
    char state;
    struct str name, request;
    struct str wait;            /* what it waits for, or else the function that it runs */
    struct str title;           /* of its process; shown where it has no request */
    const struct frame *frames; /* leaf first */
    size_t frame_count;
    struct str cut_reason;
};

/* What is shown at one moment. All of it is borrowed. */
struct top_data {
    struct str title;
    const struct summary *summary; /* of samples; its profile's notes are shown too */
    const struct top_thread *threads;
    size_t thread_count;
};

enum top_pane { PANE_FUNCTIONS, PANE_THREADS, PANE_STACK, PANE_COUNT };

/* What the user chose. All zeroes is the default. */
struct top_choices {
    enum report_order order;
    struct str filter; /* show only the rows that contain this */
    bool hide_threads;
    enum top_pane pane;        /* the one that the arrows act on */
    size_t scroll[PANE_COUNT]; /* by pane: rows to skip */
    size_t cursor;             /* the row of the thread that is picked */
    int64_t picked_id; /* set by the layout: that thread, whose stack PANE_STACK shows; or 0 */
};

struct top_line {
    struct str text; /* printable, and no wider than was asked for */
    enum tint tint;
    bool is_header; /* or picked: either is drawn as a bar */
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
