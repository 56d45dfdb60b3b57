/* One function, with its callers and callees. */
#include "report/parts.h"

enum direction { CALLERS, CALLEES };

static entry_list list_neighbours(const struct report *report, enum direction direction)
{
    entry_list entries = {0};
    for (size_t i = 0; i < report->summary.pairs.count; i++) {
        struct edge pair = report->summary.pairs.items[i];
        uint32_t near = direction == CALLERS ? pair.callee : pair.caller;
        uint32_t far = direction == CALLERS ? pair.caller : pair.callee;
        if (near != report->function || far == NO_ID)
            continue;
        const int64_t *values = summary_pair_values(&report->summary, i);
        int64_t rank = report->options->order == ORDER_NAME ? 0 : values[report->metric];
        vector_push(&entries,
                    (struct entry){far, profile_name(report->profile, far), values, NULL, rank, 0});
    }
    entries_sort(&entries);
    return entries;
}

static void add_neighbours(const struct report *report, struct table *table,
                           enum direction direction)
{
    entry_list entries = list_neighbours(report, direction);
    size_t shown = report_limit(report, entries.count, SIZE_MAX);
    const char *heading = direction == CALLERS ? "Called by" : "Calls";
    if (shown < entries.count)
        table_add_heading(table, arena_printf(&table->arena, "%s (the first %zu of %zu):", heading,
                                              shown, entries.count));
    else
        table_add_heading(table,
                          arena_printf(&table->arena, "%s%s", heading, shown ? ":" : " nothing."));
    for (size_t i = 0; i < shown; i++)
        report_add_row(report, table, &entries.items[i], true);
    vector_deinit(&entries);
}

void neighbours_print(const struct report *report, const struct view *view)
{
    const struct function *function = &report->profile->functions.items[report->function];
    view_wrap(view, TINT_STRONG, function->name, 0, 2);
    if (function->line)
        view_paragraph(view, TINT_NONE, "at %.*s:%u", STR_ARG(function->file), function->line);
    else if (function->file.size)
        view_paragraph(view, TINT_NONE, "in %.*s", STR_ARG(function->file));
    fputc('\n', view->stream);

    struct entry entry = report_entry(report, report->function);
    struct table table = {.name_title = "function"};
    report_add_columns(report, &table, true);
    report_add_row(report, &table, &entry, true);
    add_neighbours(report, &table, CALLERS);
    add_neighbours(report, &table, CALLEES);
    table_print(&table, view);
    table_deinit(&table);
}

void neighbours_write(const struct report *report, struct json_writer *json)
{
    struct entry entry = report_entry(report, report->function);
    entry_list callers = list_neighbours(report, CALLERS);
    entry_list callees = list_neighbours(report, CALLEES);
    jw_open(jw_key(json, "functions"), '[');
    jw_open(json, '{');
    report_write_entry(report, json, &entry);
    report_write_entries(report, json, "callers", &callers);
    report_write_entries(report, json, "callees", &callees);
    jw_close(json, '}');
    jw_close(json, ']');
    vector_deinit(&callees);
    vector_deinit(&callers);
}
