#include "report/view.h"

#include <locale.h>
#include <wchar.h>

#include "base/text.h"

enum { NARROWEST_LINE = 8 };

static const char *const tint_codes[] = {
    [TINT_STRONG] = "1", [TINT_FAINT] = "2",   [TINT_WARNING] = "33",
    [TINT_WORSE] = "31", [TINT_BETTER] = "36",
};

/* Output is UTF-8 whatever the user's locale, so widths are measured in a UTF-8 locale too. */
static size_t code_point_width(uint32_t code_point)
{
    static locale_t utf8;
    if (code_point < 0x80)
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    int width = wcwidth((wchar_t)code_point);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

/* Returns the longest prefix of printable text that fits in `*width` columns, and sets `*width` to
 * that prefix's width. */
static struct str take_columns(struct str printable, size_t *width)
{
    size_t size = 0, used = 0;
    while (size < printable.size) {
        uint32_t code_point;
        size_t length = utf8_decode(str_drop(printable, size), &code_point);
        if (used + code_point_width(code_point) > *width)
            break;
        used += code_point_width(code_point);
        size += length;
    }
    *width = used;
    return str_take(printable, size);
}

struct str clip_to_width(struct str printable, size_t width)
{
    return take_columns(printable, &width);
}

size_t display_width(struct str text)
{
    struct buffer printable = {0};
    text_append_printable(&printable, text);
    size_t width = SIZE_MAX;
    take_columns(buffer_str(&printable), &width);
    buffer_deinit(&printable);
    return width;
}

/* Appends the start and the end of a name that is too long. The end gets more room, since it has
 * the class and the method, and the start only the namespace. */
static void append_ends(struct buffer *buffer, struct str printable, size_t whole, size_t width)
{
    struct str dots = str_take(STR("..."), width);
    size_t head = (width - dots.size) / 3;
    buffer_append(buffer, take_columns(printable, &head));
    buffer_append(buffer, dots);

    size_t tail = width - dots.size - head, skipped = whole - tail;
    struct str start = take_columns(printable, &skipped);
    if (whole - skipped > tail) {
        skipped += 2; /* the cut fell within a wide character */
        start = take_columns(printable, &skipped);
    }
    buffer_append(buffer, str_drop(printable, start.size));
}

void append_fitted(struct buffer *buffer, struct str text, size_t width)
{
    struct buffer printable = {0};
    text_append_printable(&printable, text);
    size_t whole = SIZE_MAX;
    take_columns(buffer_str(&printable), &whole);
    if (whole <= width)
        buffer_append(buffer, buffer_str(&printable));
    else
        append_ends(buffer, buffer_str(&printable), whole, width);
    buffer_deinit(&printable);
}

void view_print(const struct view *view, enum tint tint, struct str text)
{
    bool tinted = view->colour && tint != TINT_NONE;
    if (tinted)
        fprintf(view->stream, "\033[%sm", tint_codes[tint]);
    text_print(view->stream, text);
    if (tinted)
        fputs("\033[0m", view->stream);
}

struct str wrap_line(struct str *rest, size_t width)
{
    struct str line = take_columns(*rest, &width);
    size_t taken = line.size;
    for (size_t i = line.size; line.size < rest->size && i > line.size / 2; i--) {
        if (rest->data[i] == ' ') {
            line.size = i;
            taken = i + 1;
            break;
        }
    }
    *rest = str_drop(*rest, taken);
    return line;
}

static size_t room_after(const struct view *view, size_t indent)
{
    if (view->columns == 0)
        return SIZE_MAX;
    return view->columns > indent + NARROWEST_LINE ? view->columns - indent : NARROWEST_LINE;
}

void view_wrap(const struct view *view, enum tint tint, struct str text, size_t indent,
               size_t next_indent)
{
    struct buffer printable = {0};
    text_append_printable(&printable, text);
    struct str rest = buffer_str(&printable);
    view_print(view, tint, wrap_line(&rest, room_after(view, indent)));
    while (rest.size) {
        fprintf(view->stream, "\n%*s", (int)next_indent, "");
        view_print(view, tint, wrap_line(&rest, room_after(view, next_indent)));
    }
    fputc('\n', view->stream);
    buffer_deinit(&printable);
}

void view_paragraph(const struct view *view, enum tint tint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    view_wrap(view, tint, str_of(text), 0, 0);
    free(text);
}
