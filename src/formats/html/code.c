/* The page's tables of code: functions, lines, their owners and their source. */
#include "formats/html/page.h"
#include "profile/namesakes.h"
#include "profile/owners.h"
#include "profile/source.h"

uint32_t page_add_lines(struct page *page, const struct line_table *table)
{
    uint32_t first = (uint32_t)page->lines.count;
    vector_each (line, &table->lines) {
        uint32_t function = page->ids[line->function];
        bool is_elsewhere = !str_equal(line->file, page->names.functions.items[function].file);
        vector_push(&page->lines,
                    (struct line){function, line->number,
                                  is_elsewhere ? arena_str(&page->arena, line->file) : STR("")});
    }
    return first;
}

void page_write_functions(struct page *page)
{
    const struct str *titles = profile_titles(&page->names, &page->arena);
    open_member(page, "functions", '{');
    open_member(page, "names", '[');
    for (size_t i = 0; i < page->names.functions.count; i++)
        page_write_text(page, titles[i]);
    jw_close(page->json, ']');
    open_member(page, "files", '[');
    vector_each (function, &page->names.functions)
        page_write_text(page, function->file);
    jw_close(page->json, ']');
    open_member(page, "lines", '[');
    vector_each (function, &page->names.functions)
        jw_int(page->json, function->line);
    jw_close(page->json, ']');
    jw_close(page->json, '}');
}

void page_write_lines(struct page *page)
{
    open_member(page, "lines", '{');
    open_member(page, "functions", '[');
    vector_each (line, &page->lines)
        jw_int(page->json, line->function);
    jw_close(page->json, ']');
    open_member(page, "files", '[');
    vector_each (line, &page->lines)
        page_write_text(page, line->file);
    jw_close(page->json, ']');
    open_member(page, "numbers", '[');
    vector_each (line, &page->lines)
        jw_int(page->json, line->number);
    jw_close(page->json, ']');
    jw_close(page->json, '}');
}

static void write_grouping(struct page *page, enum grouping grouping)
{
    struct owners owners;
    owners_init(&owners, &page->names, grouping);
    if (owners.any_known) {
        open_member(page, grouping_name(grouping), '{');
        open_member(page, "names", '[');
        vector_each (name, &owners.names.strings)
            page_write_text(page, *name);
        jw_close(page->json, ']');
        open_member(page, "roles", '[');
        vector_each (role, &owners.roles)
            jw_int(page->json, *role);
        jw_close(page->json, ']');
        open_member(page, "ofFunction", '[');
        for (size_t i = 0; i < page->names.functions.count; i++)
            jw_int(page->json, owners.of_function[i]);
        jw_close(page->json, ']');
        jw_close(page->json, '}');
    }
    owners_deinit(&owners);
}

/* A diff has none, as the page couldn't tell whether a package's change is more than noise. */
void page_write_owners(struct page *page)
{
    open_member(page, "owners", '{');
    for (enum grouping by = BY_PACKAGE; !page->content->diff && by > BY_FUNCTION; by--)
        write_grouping(page, by);
    jw_close(page->json, '}');
}

static void write_excerpt(struct page *page, const struct excerpt *excerpt)
{
    jw_open(page->json, '{');
    open_member(page, "numbers", '[');
    vector_each (line, &excerpt->lines)
        jw_int(page->json, line->number);
    jw_close(page->json, ']');
    open_member(page, "texts", '[');
    vector_each (line, &excerpt->lines)
        page_write_text(page, line->text);
    jw_close(page->json, ']');
    jw_key(page->json, "caveat");
    page_write_text(page, excerpt->caveat);
    jw_close(page->json, '}');
}

void page_write_sources(struct page *page, const struct profile *profile)
{
    struct line_table table;
    line_table_init(&table, profile);
    size_t written = 0;
    open_member(page, "sources", '{');
    for (uint32_t function = 0; function < profile->functions.count; function++) {
        struct excerpt excerpt = {0};
        excerpt_read(&excerpt, &table, function, page->content->source_folder);
        jw_key_str(page->json, arena_printf(&page->arena, "%u", page->ids[function]));
        write_excerpt(page, &excerpt);
        written += excerpt.lines.count > 0;
        excerpt_deinit(&excerpt);
    }
    jw_close(page->json, '}');
    if (written == 0)
        warnings_add(page->content->warnings, "the page has no source: %s",
                     table.any_known ? "no file was found as it ran; try --source-dir"
                                     : "the profile has no lines");
    line_table_deinit(&table);
}
