#include "formats/log_lines.h"

#include "formats/limits.h"
#include "formats/terminal_text.h"

enum {
    SURVEY_SIZE = 128 << 10,
    NARROWEST_TERMINAL = 30,
    GDB_WRAP_INDENT = 4, /* of a line that gdb broke itself, between words */
};

/* Breaks mid-word must be undone without a space, and look like any other line's end. What gives
 * them away is that they are all in one column, and that no frame passes it. */
struct survey {
    size_t widest;
    size_t margin;
    bool widest_was_broken;
    size_t narrowest_break; /* of a frame that is plainly unfinished */
};

/* A frame, and the lines that followed it. */
struct surveyed_frame {
    size_t width, indent;
    uint32_t number;
    bool is_whole;
    size_t followers;
    bool may_be_broken;
};

static size_t columns(struct str line)
{
    size_t count = 0;
    for (size_t i = 0; i < line.size; i++)
        count += (line.data[i] & 0xc0) != 0x80;
    return count;
}

static bool may_continue(const struct log_line *line, size_t margin)
{
    return line->kind == LINE_OTHER && line->indent < margin + GDB_WRAP_INDENT &&
           !log_line_is_from_shell(line);
}

static bool is_usual_width(size_t width)
{
    return width % 20 == 0 || width == 72 || width == 132;
}

static void judge_frame(struct survey *survey, const struct surveyed_frame *frame, bool has_next)
{
    if (frame->width > survey->widest) {
        survey->widest = frame->width;
        survey->widest_was_broken = false;
    }
    if (!frame->may_be_broken)
        return;
    if (frame->width == survey->widest)
        survey->widest_was_broken |= has_next || !frame->is_whole || is_usual_width(frame->width);
    if (!frame->is_whole && frame->width < survey->narrowest_break)
        survey->narrowest_break = frame->width;
}

static struct survey survey_of(struct str start, struct buffer *scratch)
{
    struct survey survey = {.margin = SIZE_MAX, .narrowest_break = SIZE_MAX};
    struct surveyed_frame last = {0};
    while (start.size) {
        struct str text = terminal_clean_line(str_next(&start, '\n'), scratch);
        struct log_line line = log_line_parse(text);
        if (line.kind == LINE_FRAME) {
            struct log_frame frame = log_frame_parse(line.text, DIALECT_UNKNOWN);
            judge_frame(&survey, &last, frame.number == last.number + 1);
            last = (struct surveyed_frame){.width = columns(text),
                                           .indent = line.indent,
                                           .number = frame.number,
                                           .is_whole = frame.state == FRAME_WHOLE};
        } else if (last.width && last.followers++ == 0) {
            last.may_be_broken = may_continue(&line, last.indent);
        }
        if (last.width && line.text.size && line.indent < survey.margin)
            survey.margin = line.indent;
    }
    judge_frame(&survey, &last, false);
    return survey;
}

void log_lines_init(struct log_lines *lines, struct input *input)
{
    *lines = (struct log_lines){.input = input};
    struct survey survey =
        survey_of(str_take(input_peek(input, SURVEY_SIZE), SURVEY_SIZE), &lines->scratch);
    /* A break after a space comes early, if the space was then trimmed. */
    if (survey.widest_was_broken && survey.widest >= NARROWEST_TERMINAL &&
        survey.narrowest_break >= survey.widest - 1) {
        lines->width = survey.widest;
        lines->margin = survey.margin;
    }
}

void log_lines_deinit(struct log_lines *lines)
{
    buffer_deinit(&lines->scratch);
    buffer_deinit(&lines->joined);
}

static bool look_ahead(struct log_lines *lines)
{
    if (!lines->has_ahead && input_line(lines->input, &lines->ahead)) {
        lines->ahead = terminal_clean_line(lines->ahead, &lines->scratch);
        lines->has_ahead = true;
    }
    return lines->has_ahead;
}

static struct str take_ahead(struct log_lines *lines)
{
    lines->has_ahead = false;
    lines->is_open = lines->input->line_is_open;
    return lines->ahead;
}

static bool fills_width(const struct log_lines *lines, struct str text)
{
    return lines->width && text.size >= lines->width &&
           (text.size == lines->width || columns(text) == lines->width);
}

static struct str with_continuations(struct log_lines *lines, struct str text)
{
    lines->joined.size = 0;
    buffer_append(&lines->joined, text);
    for (bool full = true; full && lines->joined.size < MAX_LINE_SIZE && look_ahead(lines);) {
        struct log_line next = log_line_parse(lines->ahead);
        if (!may_continue(&next, lines->margin))
            break;
        text = take_ahead(lines);
        full = fills_width(lines, text);
        buffer_append(&lines->joined,
                      str_drop(text, next.indent < lines->margin ? next.indent : lines->margin));
    }
    return buffer_str(&lines->joined);
}

bool log_lines_next(struct log_lines *lines, struct log_line *line)
{
    if (!look_ahead(lines))
        return false;
    lines->number = lines->input->line_number;
    struct str text = take_ahead(lines);
    *line = log_line_parse(fills_width(lines, text) ? with_continuations(lines, text) : text);
    return true;
}
