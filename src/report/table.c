#include "report/table.h"

#include <limits.h>

enum { GAP = 2, SHORTEST_NAME = 8, FAIR_NAME = 30, USUAL_WIDTH = 80 };

void table_deinit(struct table *table)
{
    vector_deinit(&table->columns);
    vector_deinit(&table->rows);
    vector_deinit(&table->figures);
    arena_deinit(&table->arena);
}

void table_add_column(struct table *table, unsigned rank, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    struct str title = arena_str(&table->arena, str_of(text));
    vector_push(&table->columns, (struct table_column){title, rank, display_width(title)});
    free(text);
}

void table_add_figure(struct table *table, struct figure figure)
{
    struct table_column *column =
        &table->columns.items[table->figures.count % table->columns.count];
    if (column->width < strlen(figure.text))
        column->width = strlen(figure.text);
    vector_push(&table->figures, figure);
}

void table_end_row(struct table *table, struct str name, enum tint tint)
{
    vector_push(&table->rows,
                (struct table_row){name, tint, table->figures.count - table->columns.count});
}

void table_add_heading(struct table *table, struct str heading)
{
    vector_push(&table->rows, (struct table_row){heading, TINT_STRONG, SIZE_MAX});
}

/* Which columns are shown: all up to `rank`, which take `width` together. */
struct layout {
    unsigned rank;
    size_t width;
};

static struct layout layout_up_to(const struct table *table, unsigned rank)
{
    struct layout layout = {.rank = RANK_ESSENTIAL};
    vector_each (column, &table->columns) {
        if (column->rank > rank)
            continue;
        layout.width += column->width + GAP;
        if (layout.rank < column->rank)
            layout.rank = column->rank;
    }
    return layout;
}

static size_t room_wanted_for_names(const struct table *table, size_t columns)
{
    size_t longest = strlen(table->name_title);
    vector_each (row, &table->rows) {
        size_t width = display_width(row->name);
        longest = width > longest ? width : longest;
    }
    size_t fair = FAIR_NAME + (columns > USUAL_WIDTH ? (columns - USUAL_WIDTH) / 2 : 0);
    return longest < fair ? longest : fair;
}

static struct layout choose_layout(const struct table *table, size_t columns)
{
    struct layout layout = layout_up_to(table, UINT_MAX);
    if (columns == 0)
        return layout;
    size_t names = room_wanted_for_names(table, columns);
    while (layout.rank != RANK_ESSENTIAL && layout.width + names > columns)
        layout = layout_up_to(table, layout.rank - 1);
    return layout;
}

/* Without `figures`, the cells are the titles. */
static void append_cells(struct buffer *line, const struct table *table, struct layout layout,
                         const struct figure *figures)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct table_column *column = &table->columns.items[i];
        if (column->rank > layout.rank)
            continue;
        struct str cell = figures ? str_of(figures[i].text) : column->title;
        buffer_printf(line, "%*s%.*s%*s", (int)(column->width - display_width(cell)), "",
                      STR_ARG(cell), GAP, "");
    }
}

static void print_row(const struct table *table, const struct view *view, struct layout layout,
                      const struct figure *figures, struct table_row row)
{
    struct buffer line = {0};
    append_cells(&line, table, layout, figures);
    if (table->whole_names || view->columns == 0) {
        view_print(view, row.tint, buffer_str(&line));
        view_wrap(view, row.tint, row.name, layout.width, layout.width + GAP + table->indent);
    } else {
        bool fits = view->columns > layout.width + SHORTEST_NAME;
        append_fitted(&line, row.name, fits ? view->columns - layout.width : SHORTEST_NAME);
        view_print(view, row.tint, buffer_str(&line));
        fputc('\n', view->stream);
    }
    buffer_deinit(&line);
}

/* Names the columns that didn't fit. Columns of percentages aren't worth mentioning. */
static void print_left_out(const struct table *table, const struct view *view, struct layout layout)
{
    struct buffer titles = {0};
    vector_each (column, &table->columns)
        if (column->rank > layout.rank && !str_equal(column->title, STR("%")))
            buffer_printf(&titles, "%s%s", titles.size ? ", " : "", column->title.data);
    if (titles.size)
        view_paragraph(view, TINT_FAINT, "Too narrow for: %s.", buffer_c_string(&titles));
    buffer_deinit(&titles);
}

void table_print(const struct table *table, const struct view *view)
{
    struct layout layout = choose_layout(table, view->columns);
    print_row(table, view, layout, NULL,
              (struct table_row){.name = str_of(table->name_title), .tint = TINT_STRONG});
    for (size_t i = 0; i < table->rows.count; i++) {
        struct table_row row = table->rows.items[i];
        if (row.first_figure != SIZE_MAX) {
            print_row(table, view, layout, &table->figures.items[row.first_figure], row);
        } else {
            fputs(i ? "\n" : "", view->stream);
            view_wrap(view, row.tint, row.name, 0, 0);
        }
    }
    print_left_out(table, view, layout);
}
