/* Columns of figures with a name at the end of each row, fitted to the view's width. All zeroes is
 * an empty table. Add all columns first, and then each row's figures and its name. */
#pragma once

#include "base/arena.h"
#include "report/figure.h"
#include "report/view.h"

/* When the names would get too little room, the columns with the highest rank are dropped first. */
enum { RANK_ESSENTIAL = 0 };

struct table {
    const char *name_title;
    size_t indent;    /* further columns for the later lines of a wrapped name */
    bool whole_names; /* wrap a long name rather than shorten it */

    /* Private. */
    VECTOR(struct table_column {
        struct str title;
        unsigned rank;
        size_t width;
    })
    columns;
    VECTOR(struct table_row {
        struct str name;
        enum tint tint;
        size_t first_figure; /* SIZE_MAX for a heading */
    })
    rows;
    VECTOR(struct figure) figures;
    struct arena arena;
};

void table_deinit(struct table *table);

void table_add_column(struct table *table, unsigned rank, const char *format, ...) PRINTF_LIKE(3);
void table_add_figure(struct table *table, struct figure figure);

/* Each borrows its text. A heading comes between rows. */
void table_end_row(struct table *table, struct str name, enum tint tint);
void table_add_heading(struct table *table, struct str heading);

/* Says so if columns had to be left out. */
void table_print(const struct table *table, const struct view *view);
