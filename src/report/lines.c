/* The lines that cost most, and one function's source with each line's figures. */
#include "profile/source.h"
#include "report/parts.h"

enum { TOP_LINES = 30 };

struct str report_line_place(struct arena *arena, const struct line *line)
{
    if (line->number == 0)
        return STR("line unknown");
    return arena_printf(arena, "%.*s:%u", STR_ARG(line->file), line->number);
}

void report_write_line(struct json_writer *json, const struct line *line, const char *file_key,
                       const char *line_key)
{
    jw_optional(json, file_key, line->file);
    if (line->number)
        jw_int(jw_key(json, line_key), line->number);
    else
        jw_null(jw_key(json, line_key));
}

/* The lines of one function, or of all with NO_ID. Each is named by its place. */
static entry_list list_lines(const struct report *report, uint32_t function, struct arena *arena)
{
    entry_list entries = {0};
    struct str match = function == NO_ID ? report->options->match : STR("");
    for (size_t i = 0; i < report->lines.lines.count; i++) {
        const struct line *line = &report->lines.lines.items[i];
        struct entry entry = {
            .function = line->function,
            .line = line,
            .inclusive = line_inclusive(&report->lines, i),
            .self = line_self(&report->lines, i),
        };
        if ((function != NO_ID && line->function != function) ||
            (match.size && !str_contains(report->titles[line->function], match)))
            continue;
        entry.name = report_line_place(arena, line);
        report_rank(report, &entry);
        vector_push(&entries, entry);
    }
    entries_sort(&entries);
    return entries;
}

static void write_lines(const struct report *report, struct json_writer *json,
                        const entry_list *entries)
{
    for (size_t i = 0; i < report_limit(report, entries->count, SIZE_MAX); i++) {
        const struct entry *entry = &entries->items[i];
        jw_open(json, '{');
        jw_string(jw_key(json, "function"), profile_name(report->profile, entry->function));
        report_write_line(json, entry->line, "file", "line");
        report_write_values(report, json, entry);
        jw_close(json, '}');
    }
}

/* A terminal has no room for whole paths, but a file's folder often tells whose it is. */
static struct str last_two_parts(struct str path)
{
    size_t size = str_basename(path).size;
    if (size < path.size)
        size += 1 + str_basename(str_take(path, path.size - size - 1)).size;
    return str_drop(path, path.size - size);
}

void lines_print(const struct report *report, const struct view *view)
{
    struct table table = {.name_title = "line, and its function", .whole_names = true};
    entry_list entries = list_lines(report, NO_ID, &table.arena);
    size_t shown = report_limit(report, entries.count, TOP_LINES);
    report_add_columns(report, &table, true);
    for (size_t i = 0; i < shown; i++) {
        struct entry entry = entries.items[i];
        struct str place = view->columns ? last_two_parts(entry.name) : entry.name;
        struct str function = entry.line->number ? profile_name(report->profile, entry.function)
                                                 : report->titles[entry.function];
        entry.name = arena_printf(&table.arena, "%.*s  %.*s", STR_ARG(place), STR_ARG(function));
        report_add_row(report, &table, &entry, true);
    }
    if (shown)
        table_print(&table, view);
    else
        view_paragraph(view, TINT_NONE, "There are no lines to show.");
    report_print_rest(view, shown, entries.count, "lines");
    vector_deinit(&entries);
    table_deinit(&table);
}

void lines_write(const struct report *report, struct json_writer *json)
{
    struct arena arena = {0};
    entry_list entries = list_lines(report, NO_ID, &arena);
    jw_open(jw_key(json, "lines"), '[');
    write_lines(report, json, &entries);
    jw_close(json, ']');
    vector_deinit(&entries);
    arena_deinit(&arena);
}

/* Takes the entry for a line of the function's own file out of the list. Without one, the result
 * has no values. */
static struct entry take_line(entry_list *entries, struct str file, uint32_t number)
{
    vector_each (entry, entries) {
        if (entry->line->number == number && str_equal(entry->line->file, file)) {
            struct entry found = *entry;
            *entry = entries->items[--entries->count];
            return found;
        }
    }
    return (struct entry){0};
}

static int compare_places(const void *left, const void *right)
{
    const struct line *a = ((const struct entry *)left)->line;
    const struct line *b = ((const struct entry *)right)->line;
    int order = COMPARE(a->number == 0, b->number == 0);
    order = order ? order : str_compare(a->file, b->file);
    return order ? order : COMPARE(a->number, b->number);
}

static void print_source(const struct report *report, const struct view *view, uint32_t function)
{
    struct excerpt excerpt = {0};
    excerpt_read(&excerpt, &report->lines, function, report->options->source_folder);
    report_print_function(report, view, function);
    if (excerpt.caveat.size)
        view_paragraph(view, TINT_WARNING, "Note: %.*s", STR_ARG(excerpt.caveat));
    fputc('\n', view->stream);

    struct table table = {.name_title = " line", .indent = sizeof " line", .whole_names = true};
    entry_list entries = list_lines(report, function, &table.arena);
    struct str file = report->profile->functions.items[function].file;
    report_add_columns(report, &table, true);
    vector_each (line, &excerpt.lines) {
        if (line > excerpt.lines.items && line->number > line[-1].number + 1)
            report_add_row(report, &table, &(struct entry){.name = STR("  ...")}, true);
        struct entry entry = take_line(&entries, file, line->number);
        entry.name = arena_printf(&table.arena, "%5u%s%.*s", line->number,
                                  line->text.size ? "  " : "", STR_ARG(line->text));
        report_add_row(report, &table, &entry, true);
    }
    vector_sort(&entries, compare_places);
    vector_each (entry, &entries)
        report_add_row(report, &table, entry, true);
    table_print(&table, view);
    vector_deinit(&entries);
    table_deinit(&table);
    excerpt_deinit(&excerpt);
}

void source_print(const struct report *report, const struct view *view)
{
    vector_each (entry, &report->chosen) {
        fputs(entry == report->chosen.items ? "" : "\n", view->stream);
        print_source(report, view, entry->function);
    }
}

static void write_source(const struct report *report, struct json_writer *json,
                         const struct entry *function)
{
    struct arena arena = {0};
    struct excerpt excerpt = {0};
    excerpt_read(&excerpt, &report->lines, function->function, report->options->source_folder);
    entry_list entries = list_lines(report, function->function, &arena);
    jw_open(json, '{');
    report_write_entry(report, json, function);
    jw_open(jw_key(json, "lines"), '[');
    write_lines(report, json, &entries);
    jw_close(json, ']');
    jw_open(jw_key(json, "source"), '[');
    vector_each (line, &excerpt.lines) {
        jw_open(json, '{');
        jw_int(jw_key(json, "line"), line->number);
        jw_string(jw_key(json, "text"), line->text);
        jw_close(json, '}');
    }
    jw_close(json, ']');
    jw_optional(json, "source_note", excerpt.caveat);
    jw_close(json, '}');
    vector_deinit(&entries);
    excerpt_deinit(&excerpt);
    arena_deinit(&arena);
}

void source_write(const struct report *report, struct json_writer *json)
{
    jw_open(jw_key(json, "functions"), '[');
    vector_each (entry, &report->chosen)
        write_source(report, json, entry);
    jw_close(json, ']');
}
