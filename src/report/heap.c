#include "report/heap.h"

#include "base/clock.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "profile/holders.h"
#include "report/table.h"

enum { TEXT_ROWS = 12, JSON_ROWS = 1000 };

static size_t row_count(const struct heap_report *report, const holder_list *list, size_t usual)
{
    size_t limit = report->limit ? report->limit : usual;
    return list->count < limit ? list->count : limit;
}

static struct figure amount(const struct heap_report *report, int64_t value, enum unit unit)
{
    struct figure figure = figure_of((double)value, unit);
    return report->before ? figure_signed(figure) : figure;
}

static struct str describe(const struct holder *holder, struct arena *arena)
{
    struct buffer text = {0};
    buffer_append(&text, holder->path);
    if (holder->type.size && holder->count > 1)
        buffer_printf(&text, "  (%s values, mostly %.*s)", grouped(holder->count).text,
                      STR_ARG(holder->type));
    else if (holder->type.size)
        buffer_printf(&text, "  (%.*s)", STR_ARG(holder->type));
    if (holder->shared_with.size)
        buffer_printf(&text, "  also held by %.*s", STR_ARG(holder->shared_with));
    struct str description = arena_str(arena, buffer_str(&text));
    buffer_deinit(&text);
    return description;
}

static void print_list(const struct heap_report *report, const struct holders *holders,
                       const holder_list *list, const char *title, const struct view *view)
{
    if (!list->count)
        return;
    bool is_classes = list == &holders->classes, has_shares = !is_classes && !report->before;
    struct table table = {.name_title = title, .whole_names = true, .indent = 2};
    struct arena names = {0};
    table_add_column(&table, RANK_ESSENTIAL, "%s",
                     report->before              ? "growth"
                     : list == &holders->program ? "retained"
                                                 : "size");
    if (is_classes || has_shares)
        table_add_column(&table, 1, "%s", is_classes ? "objects" : "share");
    size_t count = row_count(report, list, TEXT_ROWS);
    for (const struct holder *holder = list->items; holder < list->items + count; holder++) {
        table_add_figure(&table, amount(report, holder->bytes, UNIT_BYTES));
        if (is_classes)
            table_add_figure(&table, amount(report, holder->count, UNIT_COUNT));
        else if (has_shares)
            table_add_figure(&table, figure_share((double)holder->bytes, (double)holders->used));
        table_end_row(&table, describe(holder, &names), TINT_NONE);
    }
    fputc('\n', view->stream);
    table_print(&table, view);
    if (count < list->count)
        view_paragraph(view, TINT_FAINT, "and %s more; --limit all shows them",
                       grouped((int64_t)(list->count - count)).text);
    table_deinit(&table);
    arena_deinit(&names);
}

void report_heap_text(const struct heap_report *report, const struct view *view)
{
    struct holders holders;
    holders_find(report->heap, report->before, &holders);
    if (report->before)
        view_paragraph(view, TINT_STRONG, "Change of the memory in use: %s; of that, explained: %s",
                       amount(report, holders.used, UNIT_BYTES).text,
                       amount(report, holders.explained, UNIT_BYTES).text);
    else if (report->is_best_effort && holders.explained == holders.used)
        view_paragraph(view, TINT_STRONG, "%s found, as a best effort",
                       amount(report, holders.used, UNIT_BYTES).text);
    else
        view_paragraph(view, TINT_STRONG, "%s in use, %s of it explained",
                       amount(report, holders.used, UNIT_BYTES).text,
                       figure_share((double)holders.explained, (double)holders.used).text);
    for (size_t i = 0; report->before && i < report->before->notes.count; i++)
        view_paragraph(view, TINT_WARNING, "Before: %.*s", STR_ARG(report->before->notes.items[i]));
    vector_each (note, &report->heap->notes)
        view_paragraph(view, TINT_WARNING, "Note: %.*s", STR_ARG(*note));
    if (holders.garbage > 0)
        view_paragraph(
            view, TINT_NONE,
            "%s is in cycles that wait for the collector; gc_collect_cycles() frees them",
            amount(report, holders.garbage, UNIT_BYTES).text);
    print_list(report, &holders, &holders.program, "holder", view);
    print_list(report, &holders, &holders.engine, "PHP itself", view);
    print_list(report, &holders, &holders.classes, "class", view);
    holders_deinit(&holders);
}

static void write_list(const struct heap_report *report, const holder_list *list,
                       const char *name_key, struct json_writer *json)
{
    jw_open(json, '[');
    for (size_t i = 0; i < row_count(report, list, JSON_ROWS); i++) {
        const struct holder *holder = &list->items[i];
        jw_open(json, '{');
        jw_string(jw_key(json, name_key), holder->path);
        if (holder->count || strcmp(name_key, "name") == 0)
            jw_int(jw_key(json, "count"), holder->count);
        jw_int(jw_key(json, "bytes"), holder->bytes);
        jw_optional(json, "type", holder->type);
        jw_optional(json, "shared_with", holder->shared_with);
        jw_close(json, '}');
    }
    jw_close(json, ']');
}

void report_heap_json(const struct heap_report *report, FILE *stream)
{
    struct holders holders;
    holders_find(report->heap, report->before, &holders);
    struct json_writer json = {.stream = stream};
    jw_open(&json, '{');
    jw_int(jw_key(&json, "used"), holders.used);
    jw_int(jw_key(&json, "explained"), holders.explained);
    jw_int(jw_key(&json, "garbage"), holders.garbage);
    if (!report->before) {
        jw_double(jw_key(&json, "paused_seconds"), (double)report->pause_ns / NS_PER_SECOND);
        jw_bool(jw_key(&json, "best_effort"), report->is_best_effort);
    }
    write_list(report, &holders.program, "path", jw_key(&json, "holders"));
    write_list(report, &holders.engine, "path", jw_key(&json, "engine"));
    write_list(report, &holders.classes, "name", jw_key(&json, "classes"));
    jw_open(jw_key(&json, "notes"), '[');
    vector_each (note, &report->heap->notes)
        jw_string(&json, *note);
    jw_close(&json, ']');
    jw_close(&json, '}');
    fputc('\n', stream);
    holders_deinit(&holders);
}
