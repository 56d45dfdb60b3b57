/* What the writers of a page's data share. Only for this folder. */
#pragma once

#include "base/buffer.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "formats/html/data.h"
#include "profile/lines.h"

struct page {
    const struct page_content *content;
    struct json_writer *json;
    struct profile names;      /* holds only functions: one table for both sides of a diff */
    uint32_t *ids;             /* in `names`, for each function of the profile being written */
    VECTOR(struct line) lines; /* with indexes into `names` */
    struct buffer text;
    struct arena arena;
};

static inline void open_member(struct page *page, const char *key, char bracket)
{
    jw_open(jw_key(page->json, key), bracket);
}

/* A browser would hide a control character, or let it reorder the text around it. The result lasts
 * until the next call. */
static inline struct str page_printable(struct page *page, struct str text)
{
    page->text.size = 0;
    text_append_printable(&page->text, text);
    return buffer_str(&page->text);
}

static inline void page_write_text(struct page *page, struct str text)
{
    jw_string(page->json, page_printable(page, text));
}

/* Adds the table's lines to the page's. Returns the index of the first. */
uint32_t page_add_lines(struct page *page, const struct line_table *table);

/* Each writes one member of the page's data. They go after the profiles, which fill their tables.
 */
void page_write_functions(struct page *page);
void page_write_lines(struct page *page);
void page_write_owners(struct page *page);

/* Writes the command's filters, each as it is typed. */
void page_write_filters(struct page *page);

/* Writes the source of the profile that was written last. */
void page_write_sources(struct page *page, const struct profile *profile);
