#include "formats/stacklog/wrapping.h"

#include "base/vector.h"

enum { NARROWEST_TERMINAL = 30, GDB_WRAP_INDENT = 4 };

/* A frame, and the line after it. */
struct suspect {
    struct line_end end;
    size_t indent, next_word; /* `next_word` is 0 if that line cannot continue the frame */
    uint32_t number;
    bool is_unfinished, has_place, interrupts_stack;
};

typedef VECTOR(struct suspect) suspect_list;

static size_t columns(struct str text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += (text.data[i] & 0xc0) != 0x80;
    return count;
}

struct line_end line_end_of(struct str line)
{
    const char *space = line.size ? memrchr(line.data, ' ', line.size) : NULL;
    struct str word = space ? str_drop(line, (size_t)(space - line.data) + 1) : line;
    return (struct line_end){columns(line), columns(word), word.size == 0,
                             str_ends_with(word, STR(","))};
}

static size_t continuing_word(const struct log_line *line, size_t margin)
{
    if (line->kind != LINE_OTHER || line->indent >= margin + GDB_WRAP_INDENT ||
        log_line_is_from_shell(line))
        return 0;
    struct str rest = line->text;
    return columns(str_next_word(&rest));
}

/* Sets the width and the margin that the frames would have if they were broken. */
static void list_suspects(struct str start, suspect_list *suspects, struct log_wrapping *wrapping)
{
    struct buffer scratch = {0};
    for (size_t followers = 0; start.size;) {
        struct str text = log_line_clean(str_next(&start, '\n'), &scratch);
        struct log_line line;
        log_line_parse(text, &line);
        struct line_end end = line_end_of(text);
        size_t width = end.width;
        struct suspect *last = suspects->count ? vector_last(suspects) : NULL;
        if (line.kind == LINE_FRAME) {
            struct log_frame frame;
            log_frame_parse(line.text, DIALECT_UNKNOWN, &frame);
            if (last)
                last->interrupts_stack = frame.number == last->number + 1;
            vector_push(suspects,
                        (struct suspect){.end = end,
                                         .indent = line.indent,
                                         .number = frame.number,
                                         .is_unfinished = frame.state != FRAME_WHOLE,
                                         .has_place = frame.module.size || frame.file.size});
            followers = 0;
            if (width > wrapping->width)
                wrapping->width = width;
        } else if (last && followers++ == 0) {
            /* What is left of a path is one word. */
            bool is_remark = last->has_place && str_contains(line.text, STR(" "));
            last->next_word = is_remark ? 0 : continuing_word(&line, last->indent);
        }
        if (suspects->count && line.text.size && line.indent < wrapping->margin)
            wrapping->margin = line.indent;
        if (suspects->count && width > wrapping->widest)
            wrapping->widest = width;
    }
    buffer_deinit(&scratch);
}

static bool is_usual_width(size_t width)
{
    return width % 20 == 0 || width == 72 || width == 132;
}

struct log_wrapping log_wrapping_find(struct str start)
{
    struct log_wrapping wrapping = {.margin = SIZE_MAX};
    suspect_list suspects = {0};
    list_suspects(start, &suspects, &wrapping);

    bool is_broken = false;
    vector_each (suspect, &suspects) {
        struct line_end end = suspect->end;
        if (!suspect->next_word || end.width + 1 + suspect->next_word < wrapping.width)
            continue;
        bool is_plain = suspect->is_unfinished || suspect->interrupts_stack;
        is_broken |= is_plain || (end.width == wrapping.width && is_usual_width(end.width));
        /* A terminal's break after a space is one early, if the space was then trimmed. */
        wrapping.at_words |= is_plain && end.width + 1 < wrapping.width;
    }
    vector_deinit(&suspects);
    /* Some programs let a long word stick out rather than break it. */
    if (wrapping.widest > wrapping.width + wrapping.width / 2)
        wrapping.widest = 0;
    return is_broken && wrapping.width >= NARROWEST_TERMINAL ? wrapping : (struct log_wrapping){0};
}

bool log_wrapping_joins(const struct log_wrapping *wrapping, struct line_end end,
                        const struct log_line *next, struct str *glue)
{
    size_t word = continuing_word(next, wrapping->margin), width = wrapping->width;
    if (word == 0)
        return false;
    bool inside_word;
    if (wrapping->at_words)
        inside_word = !end.is_comma && end.width == wrapping->widest &&
                      end.last_word + word > width - wrapping->margin;
    else
        inside_word = end.width == width;
    *glue = inside_word || end.is_blank ? STR("") : STR(" ");
    return wrapping->at_words ? end.width + 1 + word >= width
                              : end.width == width || end.width + 1 == width;
}
