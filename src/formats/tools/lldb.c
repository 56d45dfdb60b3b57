/* lldb's `bt` and `bt all`, with the rest of its session around them:
 *
 *     * thread #1, name = 'app', stop reason = signal SIGSTOP
 *       * frame #0: 0x0000000000401136 app`leaf(n=3) + 6 at app.c:4:9 [opt]
 */
#include <inttypes.h>

#include "formats/io/parse.h"
#include "formats/stacklog/frame.h"
#include "formats/tools/stack_text.h"

struct lldb_reader {
    struct stack_text text;
    bool in_thread;
    /* lldb is showing where each thread stopped, or where a command led: a frame, not a stack. */
    bool shows_lone_frames;
    uint64_t next_number;
};

static struct str without_star(struct str line)
{
    str_consume(&line, STR("*"));
    return skip_blanks(line);
}

static void drop_suffix(struct str *text, struct str suffix)
{
    if (str_ends_with(*text, suffix))
        text->size -= suffix.size;
}

static bool cut_at_last(struct str text, struct str separator, struct str *before,
                        struct str *after)
{
    for (size_t at = text.size; at-- > 0;) {
        if (str_starts_with(str_drop(text, at), separator)) {
            *before = str_take(text, at);
            *after = str_drop(text, at + separator.size);
            return true;
        }
    }
    return false;
}

/* Brackets with values, "(n=3)", are arguments. Those with types are a part of a C++ name. */
static struct str without_arguments(struct str name)
{
    const char *bracket = NULL;
    for (const char *at = name.data; name.size && at < name.data + name.size; at++) {
        if (*at == '=' && bracket)
            return str_take(name, (size_t)(bracket - name.data));
        if (is_one_of(*at, "() "))
            bracket = *at == '(' ? at : NULL;
    }
    return name;
}

static void parse_function(struct str text, struct logged_frame *frame)
{
    struct str before, after;
    drop_suffix(&text, STR(" [artificial]"));
    drop_suffix(&text, STR(" [inlined]"));
    drop_suffix(&text, STR(" [opt]"));
    drop_suffix(&text, STR(" [inlined]"));
    if (cut_at_last(text, STR(" at "), &before, &after) &&
        log_place_parse(after, &frame->file, &frame->line))
        text = before;
    /* Older versions write "caller [inlined] callee". */
    cut_at_last(text, STR(" [inlined] "), &before, &text);
    if (cut_at_last(text, STR(" + "), &before, &after) && take_digits(&after).size && !after.size)
        text = before;
    text = without_arguments(text);
    if (frame->file.size && !str_ends_with(text, STR("operator()")))
        drop_suffix(&text, STR("()"));
    if (!str_starts_with(text, STR("___lldb_unnamed_symbol")))
        frame->function = log_symbol_name(text);
}

static bool parse_frame(struct str line, uint64_t *number, struct logged_frame *frame)
{
    *frame = (struct logged_frame){.kind = CODE_NATIVE};
    line = without_star(line);
    if (!str_consume(&line, STR("frame #")) || !str_to_u64(take_digits(&line), 10, number) ||
        !str_consume(&line, STR(":")))
        return false;
    if (str_starts_with(skip_blanks(line), STR("0x")))
        str_next_word(&line);
    frame->module = line = skip_blanks(line);
    if (str_cut(line, STR("`"), &frame->module, &line))
        parse_function(line, frame);
    return true;
}

static struct error *end_thread(struct stack_text *text)
{
    struct lldb_reader *reader = container_of(text, struct lldb_reader, text);
    if (text->frames.count == 1 && (reader->shows_lone_frames || !reader->in_thread))
        text->frames.count = 0;
    reader->in_thread = false;
    reader->next_number = 0;
    return stack_text_end(text);
}

static void read_heading(struct stack_text *text, struct str line)
{
    struct str before, value;
    if (str_cut(line, STR(" name = '"), &before, &value))
        stack_text_label(text, STACK_THREAD, str_next(&value, '\''));
    uint64_t tid;
    if (!str_cut(line, STR(" tid = "), &before, &value))
        return;
    value = str_next(&value, ',');
    if (str_to_u64(value, str_starts_with(value, STR("0x")) ? 16 : 10, &tid))
        buffer_printf(&text->labels[STACK_TID], "%" PRIu64, tid);
}

static struct error *read_frame(struct lldb_reader *reader, uint64_t number,
                                const struct logged_frame *frame)
{
    struct stack_text *text = &reader->text;
    struct error *error = number < reader->next_number ? end_thread(text) : NULL;
    if (!error && number > reader->next_number) {
        if (!reader->in_thread && text->frames.count == 0)
            return NULL; /* the answer to `up` or `frame select` */
        error = stack_text_push(text, &(struct logged_frame){0});
    }
    reader->next_number = number + 1;
    return error ? error : stack_text_push(text, frame);
}

static struct error *read_line(struct stack_text *text, struct str line)
{
    struct lldb_reader *reader = container_of(text, struct lldb_reader, text);
    struct logged_frame frame;
    uint64_t number;
    if (parse_frame(line, &number, &frame))
        return read_frame(reader, number, &frame);
    bool is_heading = str_starts_with(without_star(line), STR("thread #"));
    bool is_stop = str_starts_with(line, STR("Process ")) && str_ends_with(line, STR(" stopped"));
    if (!is_heading && !is_stop && !str_starts_with(line, STR("(lldb)")))
        return NULL;
    struct error *error = end_thread(text);
    reader->in_thread = is_heading;
    if (is_heading)
        read_heading(text, line);
    else
        reader->shows_lone_frames =
            is_stop || !(str_contains(line, STR(" bt")) || str_contains(line, STR(" backtrace")));
    return error;
}

static bool is_surely_lldb(struct str line)
{
    struct logged_frame frame;
    uint64_t number;
    return parse_frame(line, &number, &frame) && str_contains(line, STR("`"));
}

static bool recognise(struct str start)
{
    return stack_text_has_line(start, is_surely_lldb);
}

static struct error *read_lldb(struct input_file *input, struct profile_sink *sink)
{
    static const struct stack_syntax syntax = {"lldb", read_line, end_thread};
    struct lldb_reader reader = {0};
    return stack_text_read(&reader.text, &syntax, input, sink);
}

const struct format lldb_format = {
    .name = "lldb",
    .is_import = true,
    .recognise = recognise,
    .read = read_lldb,
};
