/* Says in the page which of the command's options chose what it holds. */
#include "base/clock.h"
#include "formats/html/page.h"

static void write_option(struct page *page, const char *format, ...) PRINTF_LIKE(2);

static void write_option(struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *option = xvasprintf(format, arguments);
    va_end(arguments);
    page_write_text(page, str_of(option));
    free(option);
}

static void write_options(struct page *page, const struct filter *filter)
{
    vector_each (label, &filter->labels) {
        if (str_equal(label->key, LABEL_IDLE) && label->value.size == 0)
            write_option(page, "--no-idle");
        else if (str_equal(label->key, STR("thread")))
            write_option(page, "--thread %.*s", STR_ARG(label->value));
        else
            write_option(page, "--label %.*s=%.*s", STR_ARG(label->key), STR_ARG(label->value));
    }
    if (filter->stretch.since_ns)
        write_option(page, "--since %.12g", (double)filter->stretch.since_ns / NS_PER_SECOND);
    if (filter->stretch.until_ns)
        write_option(page, "--until %.12g", (double)filter->stretch.until_ns / NS_PER_SECOND);
    vector_each (text, &filter->focus)
        write_option(page, "--focus %.*s", STR_ARG(*text));
    vector_each (text, &filter->ignore)
        write_option(page, "--ignore %.*s", STR_ARG(*text));
    if (filter->simplification.fold_libc)
        write_option(page, "--fold-libc");
    if (filter->simplification.fold_builtins)
        write_option(page, "--fold-builtins");
}

void page_write_filters(struct page *page)
{
    open_member(page, "filters", '[');
    if (page->content->filter)
        write_options(page, page->content->filter);
    jw_close(page->json, ']');
}
