/* phpspy's traces, which Reli writes too. What is known of a trace follows its frames:
 *
 *     0 sleep <internal>:-1
 *     1 <main> /srv/index.php:2
 *     # uri = /cart
 *
 * With `phpspy -1` a trace is one line, with tabs between these parts. */
#include "formats/io/parse.h"
#include "formats/stacklog/frame.h"
#include "formats/tools/stack_text.h"

static bool parse_frame(struct str line, uint64_t *depth, struct logged_frame *frame)
{
    *frame = (struct logged_frame){.kind = CODE_PHP};
    if (!str_to_u64(take_digits(&line), 10, depth) || !str_consume(&line, STR(" ")))
        return false;
    frame->function = str_next_word(&line);
    line = str_trim(line);
    return str_ends_with(line, STR(":-1")) || log_place_parse(line, &frame->file, &frame->line);
}

static void read_comment(struct stack_text *text, struct str comment)
{
    struct str key, value;
    if (!str_cut(comment, STR(" = "), &key, &value) || str_equal(value, STR("-")))
        return;
    /* The query string is dropped, as it may hold secrets. */
    if (str_equal(key, STR("uri")))
        stack_text_label(text, STACK_PATH, str_next(&value, '?'));
    else if (str_equal(key, STR("path")))
        stack_text_label(text, STACK_SCRIPT, value);
    else if (str_equal(key, STR("pid")))
        stack_text_label(text, STACK_PID, value);
    else if (str_equal(key, STR("trace_ts")) && !parse_seconds(value, &text->time_ns))
        text->time_ns = 0;
    else if (str_equal(key, STR("ts")) && !parse_seconds(value, &text->request_start_ns))
        text->request_start_ns = 0;
}

static struct error *read_frame(struct stack_text *text, uint64_t depth,
                                const struct logged_frame *frame)
{
    struct error *error = NULL;
    if (depth == 0)
        error = stack_text_end(text);
    else if (depth > text->frames.count) /* without a "??", the frames would seem to be adjacent */
        error = stack_text_push(text, &(struct logged_frame){0});
    return error ? error : stack_text_push(text, frame);
}

static struct error *read_line(struct stack_text *text, struct str line)
{
    struct error *error = NULL;
    while (!error && line.size) {
        struct str part = str_trim(str_next(&line, '\t'));
        struct logged_frame frame;
        uint64_t depth;
        if (parse_frame(part, &depth, &frame))
            error = read_frame(text, depth, &frame);
        else if (str_consume(&part, STR("#")))
            read_comment(text, str_trim(part));
        else if (part.size)
            error = stack_text_unread(text, part);
    }
    return error;
}

static bool is_surely_phpspy(struct str line)
{
    struct logged_frame frame;
    uint64_t depth;
    line = str_next(&line, '\t');
    return parse_frame(line, &depth, &frame) && depth == 0 &&
           (str_ends_with(line, STR("<internal>:-1")) || str_contains(frame.file, STR(".php")) ||
            str_equal(frame.function, STR("<main>")));
}

static bool recognise(struct str start)
{
    return stack_text_has_line(start, is_surely_phpspy);
}

static struct error *read_phpspy(struct input_file *input, struct profile_sink *sink)
{
    static const struct stack_syntax syntax = {"phpspy", read_line, stack_text_end};
    return stack_text_read(&(struct stack_text){.times.has_wall_clock = true}, &syntax, input,
                           sink);
}

const struct format phpspy_format = {
    .name = "phpspy",
    .is_import = true,
    .recognise = recognise,
    .read = read_phpspy,
};
