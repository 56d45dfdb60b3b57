/* Queries and URLs, and who issued them. */
#include "profile/queries.h"

#include "report/parts.h"

enum { TOP_QUERIES = 10, TOP_ISSUERS = 5 };

/* When queries are shown below the top functions, only those that ran more than once per run are
 * listed, the most frequent first. */
static entry_list list_queries(const struct report *report)
{
    entry_list entries = {0};
    int calls = report->summary.calls_metric;
    struct str match = report->options->match;
    bool all = report->options->kind == REPORT_QUERIES;
    for (size_t i = 0; (all || calls >= 0) && i < report->summary.functions.count; i++) {
        struct entry entry = report_entry(report, report->summary.functions.items[i]);
        if (!is_query(entry.name) || (match.size && !str_contains(entry.name, match)))
            continue;
        if (!all)
            entry.rank = entry.inclusive[calls];
        if (all || entry.rank > (int64_t)report->profile->runs)
            vector_push(&entries, entry);
    }
    entries_sort(&entries);
    return entries;
}

/* A query's issuers follow one another in the list. Returns how many it has. */
static size_t issuers_of(const struct issuers *issuers, uint32_t query, const struct issuer **first)
{
    size_t low = 0, high = issuers->list.count, count = 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (issuers->list.items[middle].query < query)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < issuers->list.count && issuers->list.items[low + count].query == query)
        count++;
    *first = count ? &issuers->list.items[low] : NULL;
    return count;
}

static struct entry issuer_entry(const struct report *report, const struct issuer *issuer)
{
    struct entry entry = report_entry(report, issuer->caller);
    entry.inclusive = issuer->values;
    entry.self = NULL;
    return entry;
}

static void add_issuers(const struct report *report, const struct issuers *issuers, uint32_t query,
                        struct table *table)
{
    const struct issuer *list;
    size_t count = issuers_of(issuers, query, &list);
    size_t shown =
        count > TOP_ISSUERS + 1 && report->options->limit != SIZE_MAX ? TOP_ISSUERS : count;
    for (size_t i = 0; i < shown; i++) {
        struct entry entry = issuer_entry(report, &list[i]);
        struct str origin =
            list[i].origin == NO_ID ? STR("") : report_entry(report, list[i].origin).name;
        entry.name = arena_printf(&table->arena, "  by %.*s%s%.*s", STR_ARG(entry.name),
                                  origin.size ? ", from " : "", STR_ARG(origin));
        report_add_row(report, table, &entry, false);
    }
    if (shown == count)
        return;
    int64_t rest[PROFILE_MAX_METRICS] = {0};
    for (size_t i = shown; i < count; i++)
        for (size_t metric = 0; metric < report->profile->metric_count; metric++)
            rest[metric] += list[i].values[metric];
    struct str name =
        arena_printf(&table->arena, "  by %zu others, which -n all shows", count - shown);
    report_add_row(report, table, &(struct entry){.name = name, .inclusive = rest}, false);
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
    struct issuers issuers =
        all ? issuers_find(&report->summary, report->metric) : (struct issuers){0};
    for (size_t i = 0; i < shown; i++) {
        report_add_row(&narrow, &table, &entries.items[i], false);
        add_issuers(&narrow, &issuers, entries.items[i].function, &table);
    }

    if (shown) {
        fputs(all ? "" : "\n", view->stream);
        table_print(&table, view);
        report_print_rest(view, shown, entries.count, all ? "queries" : "repeated queries");
        if (issuers.lacks_origins)
            view_paragraph(view, TINT_FAINT,
                           "Caller/callee pairs can't tell where all of these came from. Trace "
                           "with --paths or xhprof.auto_call_paths to see that.");
    } else if (all) {
        view_paragraph(view, TINT_NONE,
                       "There are no queries to show. A trace has them when "
                       "xhprof.collect_additional_info is on.");
    }
    vector_deinit(&issuers.list);
    table_deinit(&table);
    vector_deinit(&entries);
}

static void write_issuers(const struct report *report, const struct issuers *issuers,
                          uint32_t query, struct json_writer *json)
{
    const struct issuer *list;
    size_t count = issuers_of(issuers, query, &list);
    jw_open(jw_key(json, "callers"), '[');
    for (size_t i = 0; i < count; i++) {
        struct entry entry = issuer_entry(report, &list[i]);
        jw_open(json, '{');
        report_write_entry(report, json, &entry);
        if (list[i].origin != NO_ID)
            jw_string(jw_key(json, "from"), profile_name(report->profile, list[i].origin));
        jw_close(json, '}');
    }
    jw_close(json, ']');
}

void queries_write(const struct report *report, struct json_writer *json)
{
    entry_list entries = list_queries(report);
    struct issuers issuers = issuers_find(&report->summary, report->metric);
    jw_open(jw_key(json, "queries"), '[');
    for (size_t i = 0; i < report_limit(report, entries.count, SIZE_MAX); i++) {
        jw_open(json, '{');
        report_write_entry(report, json, &entries.items[i]);
        write_issuers(report, &issuers, entries.items[i].function, json);
        jw_close(json, '}');
    }
    jw_close(json, ']');
    vector_deinit(&issuers.list);
    vector_deinit(&entries);
}
