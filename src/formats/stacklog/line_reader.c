#include "formats/stacklog/line_reader.h"

#include "formats/io/limits.h"

enum { SURVEY_SIZE = 64 << 10 };

void log_line_reader_init(struct log_line_reader *lines, struct input_file *input)
{
    struct str start = str_take(input_file_peek(input, SURVEY_SIZE), SURVEY_SIZE);
    *lines = (struct log_line_reader){.input = input, .wrapping = log_wrapping_find(start)};
}

void log_line_reader_deinit(struct log_line_reader *lines)
{
    buffer_deinit(&lines->scratch);
    buffer_deinit(&lines->joined);
}

static bool look_ahead(struct log_line_reader *lines)
{
    if (!lines->has_ahead && input_file_line(lines->input, &lines->ahead)) {
        lines->ahead = log_line_clean(lines->ahead, &lines->scratch);
        lines->has_ahead = true;
    }
    return lines->has_ahead;
}

static struct str take_ahead(struct log_line_reader *lines)
{
    lines->has_ahead = false;
    lines->is_open = lines->input->line_is_open;
    return lines->ahead;
}

static struct str with_continuations(struct log_line_reader *lines, struct str text)
{
    size_t margin = lines->wrapping.margin;
    struct line_end end = line_end_of(text);
    lines->joined.size = 0;
    buffer_append(&lines->joined, text);
    while (lines->joined.size < MAX_LINE_SIZE && look_ahead(lines)) {
        struct log_line next;
        log_line_parse(lines->ahead, &next);
        struct str glue;
        if (!log_wrapping_joins(&lines->wrapping, end, &next, &glue))
            break;
        text = take_ahead(lines);
        end = line_end_of(text);
        buffer_append(&lines->joined, glue);
        buffer_append(&lines->joined, str_drop(text, next.indent < margin ? next.indent : margin));
    }
    return buffer_str(&lines->joined);
}

bool log_line_reader_next(struct log_line_reader *lines, struct str *line)
{
    if (!look_ahead(lines))
        return false;
    lines->number = lines->input->line_number;
    struct str text = take_ahead(lines);
    *line = lines->wrapping.width ? with_continuations(lines, text) : text;
    return true;
}
