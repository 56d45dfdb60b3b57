/* The table of top functions. */
#include "report/parts.h"

enum { TOP_FUNCTIONS = 30 };

static entry_list list_functions(const struct report *report)
{
    entry_list entries = {0};
    struct str match = report->options->match;
    vector_each (function, &report->summary.functions) {
        struct entry entry = report_entry(report, *function);
        if (match.size == 0 || str_contains(entry.name, match))
            vector_push(&entries, entry);
    }
    entries_sort(&entries);
    return entries;
}

void functions_print(const struct report *report, const struct view *view)
{
    entry_list entries = list_functions(report);
    size_t shown = report_limit(report, entries.count, TOP_FUNCTIONS);
    const char *noun = grouping_name(report->options->grouping);
    struct table table = {.name_title = noun};
    report_add_columns(report, &table, true);
    for (size_t i = 0; i < shown; i++)
        report_add_row(report, &table, &entries.items[i], true);
    if (shown)
        table_print(&table, view);
    else
        view_paragraph(view, TINT_NONE, "There are no %ss to show.", noun);
    report_print_rest(view, shown, entries.count, arena_printf(&table.arena, "%ss", noun).data);
    table_deinit(&table);
    vector_deinit(&entries);
    if (report->options->grouping == BY_FUNCTION)
        queries_print(report, view);
}

void functions_write(const struct report *report, struct json_writer *json)
{
    entry_list entries = list_functions(report);
    report_write_entries(report, json, "functions", &entries);
    vector_deinit(&entries);
}
