/* Queries and URLs, which a trace holds as functions: "PDO::query#SELECT 1". */
#include <ctype.h>

#include "report/parts.h"

enum { TOP_QUERIES = 10 };

/* The names of C++ and Rust lambdas have a '#' too, but only after a brace. */
static bool is_query(struct str name)
{
    struct str function, text;
    if (!str_cut(name, STR("#"), &function, &text) || function.size == 0 || text.size == 0)
        return false;
    for (size_t i = 0; i < function.size; i++) {
        unsigned char byte = (unsigned char)function.data[i];
        if (!isalnum(byte) && byte != '_' && byte != ':' && byte != '\\')
            return false;
    }
    return true;
}

/* When queries are shown below the top functions, only those that ran more than once per run are
 * listed, the most frequent first. */
static entry_list list_queries(const struct report *report)
{
    entry_list entries = {0};
    int calls = report->summary.calls_metric;
    struct str match = report->options->match;
    for (size_t i = 0; calls >= 0 && i < report->summary.functions.count; i++) {
        struct entry entry = report_entry(report, report->summary.functions.items[i]);
        if (!is_query(entry.name) || (match.size && !str_contains(entry.name, match)))
            continue;
        if (report->options->kind != REPORT_QUERIES)
            entry.rank = entry.inclusive[calls];
        if (report->options->kind == REPORT_QUERIES || entry.rank > (int64_t)report->profile->runs)
            vector_push(&entries, entry);
    }
    entries_sort(&entries);
    return entries;
}

void queries_print(const struct report *report, const struct view *view)
{
    bool all = report->options->kind == REPORT_QUERIES;
    entry_list entries = list_queries(report);
    size_t shown = report_limit(report, entries.count, all ? SIZE_MAX : TOP_QUERIES);
    struct table table = {.name_title = all ? "query" : "repeated query", .whole_names = true};
    struct report_options options = *report->options;
    options.one_metric = true;
    struct report narrow = *report;
    narrow.options = &options;
    report_add_columns(&narrow, &table, false);
    for (size_t i = 0; i < shown; i++)
        report_add_row(&narrow, &table, &entries.items[i], false);

    if (shown) {
        fputs(all ? "" : "\n", view->stream);
        table_print(&table, view);
        report_print_rest(view, shown, entries.count, all ? "queries" : "repeated queries");
    } else if (all) {
        view_paragraph(view, TINT_NONE,
                       "There are no queries to show. A trace has them when "
                       "xhprof.collect_additional_info is on.");
    }
    table_deinit(&table);
    vector_deinit(&entries);
}

void queries_write(const struct report *report, struct json_writer *json)
{
    entry_list entries = list_queries(report);
    report_write_entries(report, json, "queries", &entries);
    vector_deinit(&entries);
}
