#include "top/figures.h"

#include <inttypes.h>

#include "base/text.h"
#include "profile/namesakes.h"
#include "report/parts.h"

enum { PLAIN_FUNCTIONS = 20, PLAIN_THREADS = 50, PLAIN_WIDTH = 1000, WIDEST_THREAD_NAME = 16 };
enum { NARROW = 50 }; /* below this width, only the main columns are shown */

typedef VECTOR(const struct top_thread *) thread_list;

struct sheet {
    struct top_page *page;
    size_t width;
    struct buffer line;
};

void top_page_deinit(struct top_page *page)
{
    vector_deinit(&page->lines);
    arena_deinit(&page->arena);
}

/* Ends the line with as much of `text` as fits. */
static void end_line(struct sheet *sheet, struct str text, enum tint tint, bool is_header)
{
    size_t used = display_width(buffer_str(&sheet->line));
    append_fitted(&sheet->line, text, sheet->width > used ? sheet->width - used : 0);
    struct str line = clip_to_width(buffer_str(&sheet->line), sheet->width);
    vector_push(&sheet->page->lines,
                (struct top_line){arena_str(&sheet->page->arena, line), tint, is_header});
    sheet->line.size = 0;
}

static void add_cell(struct sheet *sheet, struct str text, size_t width)
{
    size_t start = sheet->line.size;
    append_fitted(&sheet->line, text, width);
    size_t used = display_width(str_drop(buffer_str(&sheet->line), start));
    buffer_printf(&sheet->line, "%*s", (int)(width - used + 2), "");
}

static bool passes(struct str text, struct str filter)
{
    return filter.size == 0 || str_contains(text, filter);
}

static entry_list list_functions(const struct top_data *data, const struct top_choices *choices,
                                 struct arena *arena)
{
    struct report_options options = {.order = choices->order};
    struct report report = {
        .options = &options,
        .profile = data->summary->profile,
        .summary = *data->summary,
        .titles = profile_titles(data->summary->profile, arena),
    };
    entry_list entries = {0};
    vector_each (function, &data->summary->functions) {
        struct entry entry = report_entry(&report, *function);
        if (passes(entry.name, choices->filter))
            vector_push(&entries, entry);
    }
    entries_sort(&entries);
    return entries;
}

static thread_list list_threads(const struct top_data *data, const struct top_choices *choices)
{
    thread_list threads = {0};
    for (size_t i = 0; !choices->hide_threads && i < data->thread_count; i++) {
        const struct top_thread *thread = &data->threads[i];
        if (passes(thread->name, choices->filter) || passes(thread->request, choices->filter) ||
            passes(thread->title, choices->filter) || passes(thread->wait, choices->filter))
            vector_push(&threads, thread);
    }
    return threads;
}

/* The rows of a pane that are visible. */
struct window {
    size_t first, count, all;
};

static struct window scroll_to(size_t *scroll, size_t room, size_t all)
{
    size_t count = room < all ? room : all;
    if (*scroll > all - count)
        *scroll = all - count;
    return (struct window){*scroll, count, all};
}

static void end_header(struct sheet *sheet, const char *title, struct window window)
{
    buffer_printf(&sheet->line, "%s", title);
    if (window.count < window.all && window.count && sheet->width >= NARROW)
        buffer_printf(&sheet->line, " (%zu-%zu of %zu)", window.first + 1,
                      window.first + window.count, window.all);
    end_line(sheet, STR(""), TINT_STRONG, true);
}

static void add_functions(struct sheet *sheet, const struct top_data *data,
                          const entry_list *entries, struct window window)
{
    double total = (double)data->summary->totals[0];
    bool wide = sheet->width >= NARROW;
    buffer_printf(&sheet->line, "%6s %6s  %s", "self", "total", wide ? "  samples  " : "");
    end_header(sheet, "function", window);
    for (size_t i = 0; i < window.count; i++) {
        const struct entry *entry = &entries->items[window.first + i];
        buffer_printf(&sheet->line, "%6s %6s  ", figure_share((double)entry->self[0], total).text,
                      figure_share((double)entry->inclusive[0], total).text);
        if (wide)
            buffer_printf(&sheet->line, "%9s  ", grouped(entry->self[0]).text);
        end_line(sheet, entry->name, TINT_NONE, false);
    }
}

static size_t widen(size_t width, struct str text, size_t most)
{
    size_t wanted = display_width(text);
    if (wanted > most)
        wanted = most;
    return wanted > width ? wanted : width;
}

static void add_thread_cells(struct sheet *sheet, struct str name, size_t name_width,
                             struct str request, size_t request_width)
{
    if (sheet->width >= NARROW)
        add_cell(sheet, name, name_width);
    if (request_width)
        add_cell(sheet, request, request_width);
}

static struct str request_or_title(const struct top_thread *thread)
{
    return thread->request.size ? thread->request : thread->title;
}

static void add_threads(struct sheet *sheet, const thread_list *threads, struct window window,
                        const struct top_choices *choices)
{
    struct str heading = STR("title");
    size_t name_width = strlen("thread"), request_width = 0;
    vector_each (thread, threads) {
        name_width = widen(name_width, (*thread)->name, WIDEST_THREAD_NAME);
        size_t most = (*thread)->request.size ? sheet->width / 3 : sheet->width / 2;
        request_width = widen(request_width, request_or_title(*thread), most);
        heading = (*thread)->request.size ? STR("request") : heading;
    }
    if (request_width)
        request_width = widen(request_width, heading, sheet->width / 3);

    buffer_printf(&sheet->line, "%7s S  ", "id");
    add_thread_cells(sheet, STR("thread"), name_width, heading, request_width);
    end_header(sheet, "waits in, or runs", window);
    for (size_t i = 0; i < window.count; i++) {
        const struct top_thread *thread = threads->items[window.first + i];
        buffer_printf(&sheet->line, "%7" PRId64 " %c  ", thread->id,
                      thread->state ? thread->state : '?');
        add_thread_cells(sheet, thread->name, name_width, request_or_title(thread), request_width);
        end_line(sheet, thread->wait, TINT_NONE,
                 choices->pane == PANE_THREADS && window.first + i == choices->cursor);
    }
}

/* Keeps the cursor on a thread, and that thread among the `room` rows that are shown. */
static void follow_cursor(struct top_choices *choices, const thread_list *threads, size_t room)
{
    size_t *scroll = &choices->scroll[PANE_THREADS];
    if (choices->cursor >= threads->count)
        choices->cursor = threads->count - 1;
    if (choices->cursor < *scroll)
        *scroll = choices->cursor;
    else if (choices->cursor >= *scroll + room)
        *scroll = choices->cursor + 1 - room;
    choices->picked_id = threads->items[choices->cursor]->id;
}

/* Notes may take up to a quarter of the page. */
static void add_heading(struct sheet *sheet, const struct top_data *data, size_t height)
{
    const struct profile *profile = data->summary->profile;
    append_fitted(&sheet->line, data->title, SIZE_MAX);
    end_line(sheet, STR(""), TINT_STRONG, false);
    for (size_t i = 0; i < profile->notes.count && i < height / 4; i++) {
        buffer_append(&sheet->line, STR("Note: "));
        append_fitted(&sheet->line, profile->notes.items[i], SIZE_MAX);
        end_line(sheet, STR(""), TINT_WARNING, false);
    }
}

/* Divides rows between the panes: a half each, and what one doesn't need goes to the other. */
static void share_rows(size_t rows, size_t functions, size_t threads, size_t room[2])
{
    size_t spare = rows > functions ? rows - functions : 0;
    size_t offered = spare > rows / 2 ? spare : rows / 2;
    room[PANE_THREADS] = threads < offered ? threads : offered;
    room[PANE_FUNCTIONS] = rows - room[PANE_THREADS];
}

/* A `height` of 0 means a plain table, whose panes have fixed sizes. */
static void fill_page(const struct top_data *data, struct top_choices *choices, size_t width,
                      size_t height, struct top_page *page)
{
    enum { HEADERS_AND_GAP = 3, FEWEST_ROWS = 2 };
    struct sheet sheet = {page, width, {0}};
    entry_list functions = list_functions(data, choices, &page->arena);
    thread_list threads = list_threads(data, choices);
    add_heading(&sheet, data, height ? height : SIZE_MAX);

    size_t room[2] = {PLAIN_FUNCTIONS, threads.count ? PLAIN_THREADS : 0};
    size_t left = height - page->lines.count;
    if (height && threads.count && left >= HEADERS_AND_GAP + FEWEST_ROWS) {
        share_rows(left - HEADERS_AND_GAP, functions.count, threads.count, room);
    } else if (height) {
        room[PANE_FUNCTIONS] = left ? left - 1 : 0;
        room[PANE_THREADS] = 0;
    }
    if (left)
        add_functions(
            &sheet, data, &functions,
            scroll_to(&choices->scroll[PANE_FUNCTIONS], room[PANE_FUNCTIONS], functions.count));
    choices->picked_id = 0;
    if (room[PANE_THREADS]) {
        follow_cursor(choices, &threads, room[PANE_THREADS]);
        end_line(&sheet, STR(""), TINT_NONE, false);
        add_threads(&sheet, &threads,
                    scroll_to(&choices->scroll[PANE_THREADS], room[PANE_THREADS], threads.count),
                    choices);
    }
    buffer_deinit(&sheet.line);
    vector_deinit(&threads);
    vector_deinit(&functions);
}

static void add_frame(struct sheet *sheet, const struct frame *frame, size_t number)
{
    struct buffer text = {0}, scratch = {0};
    struct str place = frame->file.size ? frame->file : str_basename(frame->module);
    buffer_append(&text, frame_name(frame, &scratch));
    if (frame->function.size && place.size)
        buffer_printf(&text, "  %s%.*s", frame->kind == FRAME_PHP ? "[php] " : "", STR_ARG(place));
    if (frame->file.size && frame->line)
        buffer_printf(&text, ":%u", frame->line);
    buffer_printf(&sheet->line, "  #%-3zu ", number);
    end_line(sheet, buffer_str(&text), TINT_NONE, false);
    buffer_deinit(&text);
    buffer_deinit(&scratch);
}

/* A query may need several lines. */
static void add_detail(struct sheet *sheet, struct str text)
{
    enum { MOST_LINES = 5 };
    struct buffer printable = {0};
    text_append_printable(&printable, text);
    struct str rest = buffer_str(&printable);
    for (int lines = 1; lines < MOST_LINES && display_width(rest) > sheet->width; lines++)
        end_line(sheet, wrap_line(&rest, sheet->width), TINT_NONE, false);
    if (rest.size)
        end_line(sheet, rest, TINT_NONE, false);
    buffer_deinit(&printable);
}

static void add_stack(struct sheet *sheet, const struct top_thread *thread, size_t *scroll,
                      size_t height)
{
    const struct str details[] = {thread->title, thread->request, thread->wait};
    for (size_t i = 0; i < ARRAY_SIZE(details); i++)
        add_detail(sheet, details[i]);
    size_t used = sheet->page->lines.count + 1;
    struct window window = scroll_to(scroll, height > used ? height - used : 0,
                                     thread->frame_count + (thread->cut_reason.size > 0));
    end_header(sheet, "stack", window);
    for (size_t i = window.first; i < window.first + window.count; i++) {
        if (i < thread->frame_count) {
            add_frame(sheet, &thread->frames[i], i);
        } else {
            buffer_append(&sheet->line, STR("  truncated: "));
            end_line(sheet, thread->cut_reason, TINT_WARNING, false);
        }
    }
}

static void fill_stack_page(const struct top_data *data, struct top_choices *choices, size_t width,
                            size_t height, struct top_page *page)
{
    struct sheet sheet = {page, width, {0}};
    const struct top_thread *thread = NULL;
    for (size_t i = 0; i < data->thread_count; i++)
        if (data->threads[i].id == choices->picked_id)
            thread = &data->threads[i];
    add_heading(&sheet, data, 0);
    buffer_printf(&sheet.line, "Thread %" PRId64 " ", choices->picked_id);
    end_line(&sheet, thread ? thread->name : STR("has ended"), TINT_STRONG, false);
    if (thread)
        add_stack(&sheet, thread, &choices->scroll[PANE_STACK], height);
    if (page->lines.count > height)
        page->lines.count = height;
    buffer_deinit(&sheet.line);
}

void top_lay_out(const struct top_data *data, struct top_choices *choices, size_t width,
                 size_t height, struct top_page *page)
{
    if (choices->pane == PANE_STACK)
        fill_stack_page(data, choices, width, height, page);
    else if (height)
        fill_page(data, choices, width, height, page);
}

void top_print(const struct top_data *data, const struct view *view)
{
    struct top_page page = {0};
    fill_page(data, &(struct top_choices){0}, view->columns ? view->columns : PLAIN_WIDTH, 0,
              &page);
    vector_each (line, &page.lines) {
        view_print(view, line->tint, line->text);
        fputc('\n', view->stream);
    }
    top_page_deinit(&page);
}
