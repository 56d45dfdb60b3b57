/* One function, with its callers and callees. */
#include "report/parts.h"

enum direction { CALLERS, CALLEES };

/* The function at the other end of a call; NO_ID unless `function` is at this end. */
static uint32_t far_end(struct edge call, uint32_t function, enum direction direction)
{
    uint32_t near = direction == CALLERS ? call.callee : call.caller;
    return near != function ? NO_ID : direction == CALLERS ? call.caller : call.callee;
}

static entry_list list_pairs(const struct report *report, uint32_t function,
                             enum direction direction)
{
    entry_list entries = {0};
    for (size_t i = 0; i < report->summary.pairs.count; i++) {
        uint32_t far = far_end(report->summary.pairs.items[i], function, direction);
        if (far != NO_ID)
            vector_push(&entries,
                        (struct entry){.function = far,
                                       .name = report->titles[far],
                                       .inclusive = summary_pair_values(&report->summary, i)});
    }
    return entries;
}

/* Like `list_pairs`, with an entry for each line that a call was made on. */
static entry_list list_calls(const struct report *report, uint32_t function,
                             enum direction direction, struct arena *arena)
{
    const struct profile *tree = report->profile;
    entry_list entries = {0};
    struct id_map ids = {0};
    /* A node's key is its entry's index plus one, or 0 if it is no such call. */
    uint32_t *keys = xcalloc(tree->nodes.count, sizeof *keys);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        uint32_t caller = node.parent == NO_ID ? NO_ID : tree->nodes.items[node.parent].function;
        uint32_t far = far_end((struct edge){caller, node.function}, function, direction);
        if (caller == NO_ID || far == NO_ID)
            continue;
        uint32_t line = report->lines.node_lines[node.parent];
        keys[i] = id_map_intern(&ids, id_pair(far, line), (uint32_t)entries.count + 1);
        if (keys[i] > entries.count)
            vector_push(&entries,
                        (struct entry){.function = far, .line = &report->lines.lines.items[line]});
    }
    struct key_sums sums = tree_sum_by(tree, keys, entries.count + 1);
    for (size_t i = 0; i < entries.count; i++) {
        struct entry *entry = &entries.items[i];
        entry->inclusive = arena_copy(arena, &sums.inclusive[(i + 1) * tree->metric_count],
                                      tree->metric_count * sizeof(int64_t));
        struct str place = str_basename(report_line_place(arena, entry->line));
        entry->name = arena_printf(arena, "%.*s  %.*s", STR_ARG(report->titles[entry->function]),
                                   STR_ARG(place));
    }
    key_sums_deinit(&sums);
    free(keys);
    id_map_deinit(&ids);
    return entries;
}

static entry_list list_neighbours(const struct report *report, uint32_t function,
                                  enum direction direction, struct arena *arena)
{
    entry_list entries = report->options->call_lines
                             ? list_calls(report, function, direction, arena)
                             : list_pairs(report, function, direction);
    vector_each (entry, &entries)
        entry->rank = report->options->order == ORDER_NAME ? 0 : entry->inclusive[report->metric];
    entries_sort(&entries);
    return entries;
}

static void add_neighbours(const struct report *report, struct table *table, uint32_t function,
                           enum direction direction)
{
    entry_list entries = list_neighbours(report, function, direction, &table->arena);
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
    vector_each (entry, &report->chosen) {
        fputs(entry == report->chosen.items ? "" : "\n", view->stream);
        report_print_function(report, view, entry->function);
        fputc('\n', view->stream);

        struct table table = {.name_title = grouping_name(report->options->grouping)};
        report_add_columns(report, &table, true);
        report_add_row(report, &table, entry, true);
        add_neighbours(report, &table, entry->function, CALLERS);
        add_neighbours(report, &table, entry->function, CALLEES);
        table_print(&table, view);
        table_deinit(&table);
    }
}

void neighbours_write(const struct report *report, struct json_writer *json)
{
    struct arena arena = {0};
    jw_open(jw_key(json, "functions"), '[');
    vector_each (entry, &report->chosen) {
        entry_list callers = list_neighbours(report, entry->function, CALLERS, &arena);
        entry_list callees = list_neighbours(report, entry->function, CALLEES, &arena);
        jw_open(json, '{');
        report_write_entry(report, json, entry);
        report_write_entries(report, json, "callers", &callers);
        report_write_entries(report, json, "callees", &callees);
        jw_close(json, '}');
        vector_deinit(&callees);
        vector_deinit(&callers);
    }
    jw_close(json, ']');
    arena_deinit(&arena);
}
