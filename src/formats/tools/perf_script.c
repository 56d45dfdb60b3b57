/* The output of `perf script`, with whichever fields were asked for:
 *
 *     redis-server 812/815 [001] 5416.680554: 250000 cpu-clock:
 *             4e1517 dictFind+0x17 (/usr/bin/redis-server)
 *       dict.c:541
 *
 * Without call chains, an event's one frame follows its heading on the same line. */
#include <ctype.h>

#include "formats/io/parse.h"
#include "formats/io/stack_builder.h"
#include "formats/io/terminal_text.h"
#include "formats/stacklog/frame.h"
#include "formats/tools/stack_text.h"

enum {
    DEFAULT_MAX_STACK = 127, /* kernel.perf_event_max_stack */
    MOST_HEADING_WORDS = 16,
    SHORTEST_PERIOD_NS = 10 * 1000,
    MIXED_PERIODS = -1,
};

/* Any of it may be absent. */
struct heading {
    struct str command, pid, tid, event, rest;
    int64_t time_ns;
    uint64_t period;
};

struct perf_frame {
    struct logged_frame logged;
    bool is_inlined;
};

struct perf_reader {
    struct stack_text text;
    bool in_event;
    bool has_only_heading_frame;
    size_t depth; /* without inlined frames */
    struct buffer first_event;
    int64_t period_ns;
};

static bool is_number(struct str word)
{
    return take_digits(&word).size && word.size == 0;
}

static bool is_id(struct str word)
{
    return is_number(word) || str_equal(word, STR("-1"));
}

/* "815" is a thread's id, and "812/815" has its process's first. */
static bool parse_ids(struct str word, struct heading *heading)
{
    struct str pid = {0}, tid = word;
    if ((str_cut(word, STR("/"), &pid, &tid) && !is_id(pid)) || !is_id(tid))
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

static bool is_cpu(struct str word)
{
    return str_consume(&word, STR("[")) && take_digits(&word).size && str_equal(word, STR("]"));
}

static bool take_colon(struct str *word)
{
    if (!str_ends_with(*word, STR(":")))
        return false;
    word->size--;
    return true;
}

/* A command's name may hold blanks and numbers, so its end is found from the right. */
static void parse_thread(const struct str *words, size_t count, struct heading *heading)
{
    if (count && is_cpu(words[count - 1]))
        count--;
    if (count && parse_ids(words[count - 1], heading))
        count--;
    if (count)
        heading->command = (struct str){
            words[0].data, (size_t)(words[count - 1].data - words[0].data) + words[count - 1].size};
}

static void parse_event(struct str text, struct heading *heading)
{
    struct str rest = text, word = str_next_word(&rest), event = word;
    if (is_number(word))
        event = str_next_word(&rest);
    if (!take_colon(&event)) {
        heading->rest = str_trim(text);
        return;
    }
    if (!str_to_u64(word, 10, &heading->period))
        heading->period = 0;
    heading->event = event;
    heading->rest = str_trim(rest);
}

static bool parse_timed_heading(struct str line, struct heading *heading)
{
    *heading = (struct heading){0};
    struct str words[MOST_HEADING_WORDS];
    for (size_t count = 0; line.size && count < MOST_HEADING_WORDS; count++) {
        struct str word = words[count] = str_next_word(&line);
        if (take_colon(&word) && parse_seconds(word, &heading->time_ns)) {
            parse_thread(words, count, heading);
            parse_event(line, heading);
            return true;
        }
    }
    return false;
}

/* "app 815 250000 cycles:", or just "app 812/815". Many lines look like that, so this is asked only
 * between events. */
static bool parse_timeless_heading(struct str line, struct heading *heading)
{
    *heading = (struct heading){0};
    struct str words[MOST_HEADING_WORDS];
    size_t count = 0;
    while (line.size && count < MOST_HEADING_WORDS && !heading->event.size) {
        struct str word = str_next_word(&line);
        if (count && take_colon(&word))
            heading->event = word;
        else
            words[count++] = word;
    }
    if (count > 2 && is_number(words[count - 1]) &&
        (is_cpu(words[count - 2]) || parse_ids(words[count - 2], heading)))
        count--; /* the period */
    parse_thread(words, count, heading);
    heading->rest = str_trim(line);
    return heading->tid.size;
}

/* Takes " (/usr/bin/app (deleted))" from the end, and leaves a C++ function's own brackets. */
static struct str take_module(struct str *text)
{
    size_t depth = 0;
    for (size_t i = text->size; str_ends_with(*text, STR(")")) && i-- > 0;) {
        depth += text->data[i] == ')';
        if (text->data[i] != '(' || --depth > 0)
            continue;
        if (i > 0 && !is_blank(text->data[i - 1]))
            break;
        struct str module = {text->data + i + 1, text->size - i - 2};
        *text = drop_last_blanks(str_take(*text, i));
        return module;
    }
    return STR("");
}

static struct str without_offset(struct str symbol)
{
    size_t size = symbol.size;
    while (size && isxdigit((unsigned char)symbol.data[size - 1]))
        size--;
    return str_ends_with(str_take(symbol, size), STR("+0x")) ? str_take(symbol, size - 3) : symbol;
}

static bool parse_frame(struct str line, struct perf_frame *frame)
{
    uint64_t address;
    if (!str_to_u64(str_next_word(&line), 16, &address))
        return false;
    struct str symbol = str_trim(line), module = take_module(&symbol);
    frame->is_inlined = str_equal(module, STR("inlined"));
    if (frame->is_inlined || str_equal(module, STR("[unknown]")))
        module.size = 0;
    str_drop_deleted_mark(&module);
    bool is_unknown = str_equal(symbol, STR("[unknown]"));
    frame->logged = (struct logged_frame){
        .kind = address >> 63 ? CODE_KERNEL : CODE_NATIVE,
        .function = is_unknown ? STR("") : log_symbol_name(without_offset(symbol)),
        .module = module,
    };
    return true;
}

static struct error *end_event(struct stack_text *text)
{
    struct perf_reader *reader = container_of(text, struct perf_reader, text);
    struct error *error = NULL;
    if (reader->in_event && text->frames.count == 0)
        error = stack_text_push(text, &(struct logged_frame){0});
    else if (reader->depth == DEFAULT_MAX_STACK)
        error = stack_text_truncate(text, STR("perf's limit on frames"));
    reader->in_event = reader->has_only_heading_frame = false;
    reader->depth = 0;
    return error ? error : stack_text_end(text);
}

static void note_event(struct perf_reader *reader, const struct heading *heading)
{
    struct str event = heading->event;
    bool is_clock =
        str_starts_with(event, STR("cpu-clock")) || str_starts_with(event, STR("task-clock"));
    if (is_clock || str_contains(event, STR("cycles")))
        reader->text.state = RUN_STATE_RUNNING;
    bool is_period =
        is_clock && heading->period >= SHORTEST_PERIOD_NS && heading->period <= UINT32_MAX;
    bool is_steady = !reader->period_ns || reader->period_ns == (int64_t)heading->period;
    reader->period_ns = is_period && is_steady ? (int64_t)heading->period : MIXED_PERIODS;

    if (reader->first_event.size == 0)
        buffer_append(&reader->first_event, event);
    else if (!str_equal(buffer_str(&reader->first_event), event))
        profile_add_note(&reader->text.profile, STR("the file has several kinds of event, and each "
                                                    "counts once; choose with --label event=NAME"));
}

static struct error *start_event(struct perf_reader *reader, const struct heading *heading)
{
    struct stack_text *text = &reader->text;
    struct error *error = end_event(text);
    /* These tell of mappings and new threads, and are no samples. */
    if (error || str_starts_with(heading->event, STR("PERF_RECORD_")) ||
        str_starts_with(heading->rest, STR("PERF_RECORD_")))
        return error;
    reader->in_event = true;
    text->time_ns = heading->time_ns;
    stack_text_label(text, STACK_THREAD, heading->command);
    stack_text_label(text, STACK_PID, heading->pid);
    stack_text_label(text, STACK_TID, heading->tid);
    stack_text_label(text, STACK_EVENT, heading->event);
    note_event(reader, heading);
    struct perf_frame frame;
    reader->has_only_heading_frame = parse_frame(heading->rest, &frame);
    return reader->has_only_heading_frame ? stack_text_push(text, &frame.logged) : NULL;
}

/* "dict.c:541", or "libc.so.6[27249]" where there is no line. */
static bool read_source_line(struct perf_reader *reader, struct str line)
{
    if (str_ends_with(line, STR(" (inlined)"))) {
        line.size -= STR(" (inlined)").size;
        reader->depth -= reader->depth > 0;
    }
    struct str file;
    uint32_t number, *last = vector_last(&reader->text.frames);
    if (!log_place_parse(line, &file, &number))
        return str_ends_with(line, STR("]"));
    if (number)
        *last = thread_stacks_place(&reader->text.profile, *last, file, number);
    return true;
}

static struct error *read_frame(struct perf_reader *reader, const struct perf_frame *frame)
{
    /* What followed the heading was some other field, such as a data address. */
    if (reader->has_only_heading_frame)
        reader->text.frames.count = 0;
    reader->has_only_heading_frame = false;
    reader->depth += !frame->is_inlined;
    return stack_text_push(&reader->text, &frame->logged);
}

static struct error *read_line(struct stack_text *text, struct str line)
{
    struct perf_reader *reader = container_of(text, struct perf_reader, text);
    struct heading heading;
    struct perf_frame frame;
    if (line.size == 0)
        return end_event(text);
    if (line.data[0] == '#')
        return NULL;
    if (memchr(line.data, ':', line.size) && parse_timed_heading(line, &heading))
        return start_event(reader, &heading);
    if (reader->in_event && parse_frame(line, &frame)) {
        bool lacks_end = text->input->line_is_open && text->profile.modules.count > 1 &&
                         !str_ends_with(line, STR(")"));
        return lacks_end ? stack_text_unread(text, line) : read_frame(reader, &frame);
    }
    if (text->frames.count && read_source_line(reader, line))
        return NULL;
    if (!reader->in_event && parse_timeless_heading(line, &heading) && !terminal_has_date(line) &&
        !terminal_is_prompt(line))
        return start_event(reader, &heading);
    return stack_text_unread(text, line);
}

static struct error *finish(struct stack_text *text)
{
    int64_t period_ns = container_of(text, struct perf_reader, text)->period_ns;
    if (period_ns > 0) {
        text->profile.period_ns = period_ns;
        profile_set_fact(&text->profile, STR("mode"), STR("cpu"));
    }
    return end_event(text);
}

static bool is_surely_perf(struct str line)
{
    struct heading heading;
    struct perf_frame frame;
    if (parse_timed_heading(line, &heading))
        return heading.tid.size && heading.event.size && !str_contains(line, STR(";")) &&
               (heading.rest.size == 0 || str_ends_with(line, STR(")")));
    return parse_frame(line, &frame) && frame.logged.module.size &&
           is_one_of(frame.logged.module.data[0], "/[") && !str_starts_with(line, STR("0x")) &&
           !str_contains(line, STR("\t"));
}

static bool recognise(struct str start)
{
    return stack_text_has_line(start, is_surely_perf);
}

static struct error *read_perf_script(struct input_file *input, struct profile_sink *sink)
{
    static const struct stack_syntax syntax = {"perf script", read_line, finish};
    struct perf_reader reader = {0};
    struct error *error = stack_text_read(&reader.text, &syntax, input, sink);
    buffer_deinit(&reader.first_event);
    return error;
}

const struct format perf_script_format = {
    .name = "perf script",
    .is_import = true,
    .recognise = recognise,
    .read = read_perf_script,
};
