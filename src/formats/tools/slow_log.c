/* PHP-FPM's slow log:
 *
 *     [01-Jan-2026 10:00:00]  [pool www] pid 7
 *     script_filename = /srv/index.php
 *     [0x00007f0000015100] sleep() /srv/index.php:2
 *
 * A frame's place is where it was called from, and so belongs to the function on the next line. */
#include <time.h>

#include "base/clock.h"
#include "formats/io/parse.h"
#include "formats/stacklog/frame.h"
#include "formats/tools/stack_text.h"

enum { DEFAULT_TRACE_DEPTH = 20 }; /* request_slowlog_trace_depth */

struct slow_log {
    struct stack_text text;
    bool in_entry, has_failed;
    struct buffer file; /* this and `line` are where the last frame was called from */
    uint32_t line;
};

static bool parse_frame(struct str line, struct logged_frame *frame)
{
    struct str address, place;
    *frame = (struct logged_frame){.kind = CODE_PHP};
    return str_consume(&line, STR("[0x")) && str_cut(line, STR("] "), &address, &line) &&
           str_cut(line, STR("() "), &frame->function, &place) &&
           log_place_parse(place, &frame->file, &frame->line);
}

/* The log names no time zone, so it is taken to be this machine's. 0 for anything else. */
static int64_t parse_time(struct str stamp)
{
    char *text = str_dup(str_trim(stamp));
    struct tm parts = {.tm_isdst = -1};
    time_t seconds = strptime(text, "[%d-%b-%Y %H:%M:%S", &parts) ? mktime(&parts) : 0;
    free(text);
    return seconds > 0 && seconds <= UINT32_MAX ? seconds * NS_PER_SECOND : 0;
}

/* The log has no frame for the script itself, but its last call must come from there. */
static struct error *push_root(struct slow_log *log)
{
    struct stack_text *text = &log->text;
    struct str script = buffer_str(&text->labels[STACK_SCRIPT]), file = buffer_str(&log->file);
    if (log->has_failed)
        return stack_text_truncate(text, STR("PHP-FPM could not read the stack"));
    bool is_elsewhere =
        log->line && script.size && !str_equal(str_basename(file), str_basename(script));
    if (text->frames.count == DEFAULT_TRACE_DEPTH || is_elsewhere)
        return stack_text_truncate(text, STR("request_slowlog_trace_depth"));
    return stack_text_push(text, &(struct logged_frame){.kind = CODE_PHP,
                                                        .function = STR("main()"),
                                                        .file = log->line ? file : script,
                                                        .line = log->line});
}

static struct error *end_entry(struct stack_text *text)
{
    struct slow_log *log = container_of(text, struct slow_log, text);
    struct error *error = log->in_entry ? push_root(log) : NULL;
    log->in_entry = log->has_failed = false;
    log->line = 0;
    return error ? error : stack_text_end(text);
}

static struct error *read_frame(struct slow_log *log, const struct logged_frame *call)
{
    /* A builtin such as array_map has no place, so its callee is given the builtin's own call. */
    bool is_builtin = call->line == log->line && str_equal(call->file, buffer_str(&log->file));
    struct logged_frame frame = {.kind = CODE_PHP, .function = call->function};
    if (log->line && !is_builtin) {
        frame.file = buffer_str(&log->file);
        frame.line = log->line;
    }
    struct error *error = stack_text_push(&log->text, &frame);
    log->in_entry = true;
    log->file.size = 0;
    buffer_append(&log->file, call->file);
    log->line = call->line;
    return error;
}

static bool parse_heading(struct str line, struct str *stamp, struct str *pool, struct str *pid)
{
    return str_starts_with(line, STR("[")) && str_cut(line, STR("[pool "), stamp, &line) &&
           str_cut(line, STR("] pid "), pool, pid);
}

static struct error *read_line(struct stack_text *text, struct str line)
{
    struct slow_log *log = container_of(text, struct slow_log, text);
    struct logged_frame frame;
    struct str stamp, pool, pid;
    if (parse_frame(line, &frame))
        return read_frame(log, &frame);
    if (parse_heading(line, &stamp, &pool, &pid)) {
        struct error *error = end_entry(text);
        log->in_entry = true;
        text->time_ns = parse_time(stamp);
        stack_text_label(text, STACK_POOL, pool);
        stack_text_label(text, STACK_PID, take_digits(&pid));
        return error;
    }
    if (str_consume(&line, STR("script_filename =")))
        stack_text_label(text, STACK_SCRIPT, str_trim(line));
    else if (str_ends_with(line, STR("+++ dump failed")))
        log->has_failed = true;
    else if (str_starts_with(line, STR("[0x")) && str_ends_with(line, STR("]")))
        return NULL; /* older versions end with the address of the script's own frame */
    else if (str_starts_with(line, STR("[0x")) && !text->input->line_is_open)
        return read_frame(log, &(struct logged_frame){0});
    else if (line.size)
        return stack_text_unread(text, line);
    return NULL;
}

static bool is_surely_slow_log(struct str line)
{
    struct str stamp, pool, pid;
    struct logged_frame frame;
    return parse_heading(line, &stamp, &pool, &pid) || parse_frame(line, &frame);
}

static bool recognise(struct str start)
{
    return stack_text_has_line(start, is_surely_slow_log);
}

static struct error *read_slow_log(struct input_file *input, struct profile_sink *sink)
{
    static const struct stack_syntax syntax = {"PHP-FPM", read_line, end_entry};
    struct slow_log log = {.text.times = {.has_wall_clock = true,
                                          .is_request_each = true,
                                          .length_ns = NS_PER_SECOND}};
    struct error *error = stack_text_read(&log.text, &syntax, input, sink);
    buffer_deinit(&log.file);
    return error;
}

const struct format slow_log_format = {
    .name = "slow log",
    .is_import = true,
    .recognise = recognise,
    .read = read_slow_log,
};
