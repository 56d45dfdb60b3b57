#include "formats/stacklog/wrapping.h"

#include "base/vector.h"

enum { NARROWEST_TERMINAL = 30, GDB_WRAP_INDENT = 4 };

/* A place where a line may have been wrapped: a frame, and the line after it. */
struct wrap_candidate {
    struct line_end end;
    size_t indent, next_word; /* `next_word` is 0 if that line cannot continue the frame */
    uint32_t number;
    bool is_unfinished, has_place, interrupts_stack;
};

typedef VECTOR(struct wrap_candidate) candidate_list;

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

/* Lists the candidates, and sets the width and the margin that the log has if it was wrapped. */
static void list_candidates(struct str start, candidate_list *candidates,
                            struct log_wrapping *wrapping)
{
    struct buffer scratch = {0};
    for (size_t followers = 0; start.size;) {
        struct str text = log_line_clean(str_next(&start, '\n'), &scratch);
        struct log_line line;
        log_line_parse(text, &line);
        struct line_end end = line_end_of(text);
        size_t width = end.width;
        struct wrap_candidate *last = candidates->count ? vector_last(candidates) : NULL;
        if (line.kind == LINE_FRAME) {
            struct log_frame frame;
            log_frame_parse(line.text, DIALECT_UNKNOWN, &frame);
            if (last)
                last->interrupts_stack = frame.number == last->number + 1;
            vector_push(candidates,
                        (struct wrap_candidate){.end = end,
                                                .indent = line.indent,
                                                .number = frame.number,
                                                .is_unfinished = frame.state != FRAME_WHOLE,
                                                .has_place = frame.module.size || frame.file.size});
            followers = 0;
            if (width > wrapping->width)
                wrapping->width = width;
        } else if (last && followers++ == 0) {
            /* The rest of a wrapped path would be one word, so several words are someone's
             * remark. */
            bool is_remark = last->has_place && str_contains(line.text, STR(" "));
            last->next_word = is_remark ? 0 : continuing_word(&line, last->indent);
        }
        if (candidates->count && line.text.size && line.indent < wrapping->margin)
            wrapping->margin = line.indent;
        if (candidates->count && width > wrapping->widest)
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
    candidate_list candidates = {0};
    list_candidates(start, &candidates, &wrapping);

    bool is_broken = false;
    vector_each (candidate, &candidates) {
        struct line_end end = candidate->end;
        if (!candidate->next_word || end.width + 1 + candidate->next_word < wrapping.width)
            continue;
        bool is_evident = candidate->is_unfinished || candidate->interrupts_stack;
        is_broken |= is_evident || (end.width == wrapping.width && is_usual_width(end.width));
        /* A terminal's line can be one column short, if it ended in a space that was trimmed. A
         * line that is shorter still was wrapped between words. */
        wrapping.at_words |= is_evident && end.width + 1 < wrapping.width;
    }
    vector_deinit(&candidates);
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
