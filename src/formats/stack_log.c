/* The saved output of gstack, pstack, gdb, eu-stack and `xhstack dump`. */
#include <inttypes.h>

#include "base/text.h"
#include "formats/limits.h"
#include "formats/log_lines.h"
#include "formats/reading.h"
#include "formats/thread_stacks.h"

/* A frame is parsed anew for each line that continues it, so there must be an end to those. */
enum { MAX_FRAME_LINES = 500, MAX_FRAME_SIZE = 128 << 10 };

/* Trouble of one kind, to be told once. */
struct tally {
    uint64_t count, first_line;
};

/* The stack that is being read. */
struct stack {
    enum log_dialect dialect;
    uint64_t heading_line; /* 0 without a heading */
    uint32_t labels;
    int64_t threads;
    uint32_t frames_read, next_number;
    uint64_t first_line;
    size_t address_size;
    bool lacks_leaf, ends_unread;
    struct tally strays; /* since the last frame; they matter only if another follows */
};

struct log_reader {
    struct profile profile;
    struct log_lines lines;
    struct buffer pid;
    bool expects_lone_frame;

    struct stack stack;
    function_chain functions;

    /* The last frame, while further lines may continue it. `frame_line` is 0 without one. */
    struct log_frame frame;
    struct buffer frame_text;
    uint64_t frame_line;
    size_t frame_indent, frame_lines;
    bool frame_is_open;

    struct tally unread, gaps, given_up, frameless;
};

static void tally_add(struct tally *tally, uint64_t count, uint64_t line)
{
    if (tally->count == 0)
        tally->first_line = line;
    tally->count += count;
}

static struct error *push_unknown(struct log_reader *reader)
{
    return push_frame(&reader->functions, profile_function(&reader->profile, UNKNOWN_FUNCTION));
}

static struct error *end_stack(struct log_reader *reader)
{
    struct stack stack = reader->stack;
    reader->stack = (struct stack){.threads = 1};
    if (reader->functions.count == 0) {
        tally_add(&reader->frameless, stack.heading_line && !stack.ends_unread, stack.heading_line);
        return NULL;
    }
    bool is_lone = stack.frames_read == 1 && !stack.heading_line;
    bool was_expected = reader->expects_lone_frame;
    reader->expects_lone_frame = false;
    if (is_lone && (was_expected || stack.lacks_leaf)) {
        tally_add(&reader->unread, !was_expected, stack.first_line);
        reader->functions.count = 0;
        return NULL;
    }
    tally_add(&reader->gaps, stack.lacks_leaf, stack.first_line);
    struct error *error = stack.ends_unread ? push_unknown(reader) : NULL;
    return error ? error
                 : thread_stacks_add(&reader->profile, &reader->functions, stack.labels,
                                     stack.threads);
}

/* One unknown function stands for frames that are missing, lest their neighbours seem to have
 * called each other. */
static struct error *bridge_gap(struct log_reader *reader)
{
    struct stack *stack = &reader->stack;
    if (stack->frames_read == 0 && !stack->ends_unread)
        stack->lacks_leaf = true;
    else if (!stack->ends_unread)
        tally_add(&reader->gaps, 1, reader->frame_line);
    return push_unknown(reader);
}

static struct error *add_frame(struct log_reader *reader, const struct log_frame *frame)
{
    struct stack *stack = &reader->stack;
    struct error *error = frame->number > stack->next_number ? bridge_gap(reader) : NULL;
    if (error)
        return error;
    if (stack->frames_read++ == 0)
        stack->first_line = reader->frame_line;
    else
        tally_add(&reader->unread, stack->strays.count, stack->strays.first_line);
    stack->strays.count = 0;
    stack->dialect = frame->dialect;
    stack->next_number = frame->number + 1;
    stack->address_size = frame->address_size;
    stack->ends_unread = false;

    if (frame->function.size == 0)
        return push_frame(&reader->functions, function_in_module(&reader->profile, frame->module));
    uint32_t function = profile_function(&reader->profile, frame->function);
    profile_place_function(&reader->profile, function, frame->file, frame->line);
    return push_frame(&reader->functions, function);
}

static struct error *end_frame(struct log_reader *reader)
{
    if (!reader->frame_line)
        return NULL;
    const struct log_frame *frame = &reader->frame;
    bool is_read = frame->state != FRAME_UNREAD;
    struct error *error = NULL;
    if (frame->number < reader->stack.next_number && (is_read || frame->number == 0))
        error = end_stack(reader);
    if (!error && is_read) {
        error = add_frame(reader, frame);
    } else if (!error) {
        tally_add(&reader->unread, 1, reader->frame_line);
        reader->stack.ends_unread |= frame->number == reader->stack.next_number;
    }
    reader->frame_line = 0;
    return error;
}

static void extend_frame(struct log_reader *reader, struct str text)
{
    if (reader->frame_text.size)
        buffer_append_byte(&reader->frame_text, ' ');
    buffer_append(&reader->frame_text, text);
    reader->frame_lines++;
    reader->frame_is_open = reader->lines.is_open;

    /* A new stack without a heading may be another tool's. */
    text = buffer_str(&reader->frame_text);
    bool starts_anew = reader->stack.frames_read && str_starts_with(text, STR("#0"));
    reader->frame = log_frame_parse(text, starts_anew ? DIALECT_UNKNOWN : reader->stack.dialect);
}

static void start_frame(struct log_reader *reader, const struct log_line *line)
{
    reader->frame_line = reader->lines.number;
    reader->frame_indent = line->indent;
    reader->frame_lines = reader->frame_text.size = 0;
    extend_frame(reader, line->text);
}

static bool continues_frame(const struct log_reader *reader, const struct log_line *line)
{
    const struct log_frame *frame = &reader->frame;
    if (!reader->frame_line || reader->frame_lines == MAX_FRAME_LINES ||
        reader->frame_text.size > MAX_FRAME_SIZE)
        return false;
    if (frame->state != FRAME_WHOLE)
        return !log_line_is_from_shell(line);
    if (frame->file.size || frame->module.size || frame->dialect == DIALECT_XHSTACK)
        return false;
    struct str rest = line->text, word = str_next_word(&rest);
    if (frame->dialect == DIALECT_ELFUTILS)
        return frame->function.size == 0 && str_equal(word, STR("in"));
    /* `bt full` shows variables, which may have the same names. */
    return (str_equal(word, STR("at")) || str_equal(word, STR("from"))) &&
           !str_starts_with(rest, STR(" ="));
}

/* A sanitizer's frames, or a log's own prefix, for example. */
static bool holds_frame(struct str text)
{
    for (str_next(&text, '#'); text.size; str_next(&text, '#'))
        if (take_digits(&text).size && str_starts_with(skip_blanks(text), STR("0x")))
            return true;
    return false;
}

static void read_other(struct log_reader *reader, const struct log_line *line)
{
    struct log_frame *frame = &reader->frame;
    uint64_t number = reader->lines.number;
    if (line->indent <= reader->frame_indent || !reader->stack.frames_read) {
        if (holds_frame(line->text))
            tally_add(&reader->unread, 1, number);
        else if (reader->stack.frames_read && !log_line_is_from_shell(line))
            tally_add(&reader->stack.strays, 1, number);
    } else if (reader->stack.dialect == DIALECT_ELFUTILS &&
               log_place_parse(line->text, &frame->file, &frame->line)) {
        profile_place_function(&reader->profile, *vector_last(&reader->functions), frame->file,
                               frame->line);
    }
}

static struct error *read_heading(struct log_reader *reader, const struct log_line *line)
{
    struct error *error = end_stack(reader);
    if (line->kind == LINE_PROCESS || line->dialect == DIALECT_GDB)
        reader->pid.size = 0;
    if (line->kind == LINE_PROCESS) {
        buffer_append(&reader->pid, line->id);
        return error;
    }
    /* Of several threads that share a stack, the heading names only the first. */
    struct thread_labels labels = {.name = line->name};
    if (line->thread_count == 1)
        labels = (struct thread_labels){buffer_str(&reader->pid), line->id, line->name};
    reader->expects_lone_frame = false;
    reader->stack = (struct stack){.dialect = line->dialect,
                                   .heading_line = reader->lines.number,
                                   .labels = thread_stacks_labels(&reader->profile, labels),
                                   .threads = line->thread_count};
    return error;
}

static struct error *end_stack_with(struct log_reader *reader, uint32_t root)
{
    struct error *error = push_frame(&reader->functions, root);
    return error ? error : end_stack(reader);
}

static struct error *read_line(struct log_reader *reader, const struct log_line *line)
{
    if (line->kind == LINE_OTHER && continues_frame(reader, line)) {
        extend_frame(reader, line->text);
        return NULL;
    }
    /* A pager may stop between the lines of one frame. */
    struct error *error = line->text.size ? end_frame(reader) : NULL;
    if (error)
        return error;
    bool in_stack = reader->stack.heading_line || reader->stack.frames_read;
    switch (line->kind) {
    case LINE_FRAME:
        start_frame(reader, line);
        break;
    case LINE_THREAD:
    case LINE_PROCESS:
        return read_heading(reader, line);
    case LINE_IDLE:
        if (reader->stack.heading_line && !reader->stack.frames_read)
            return end_stack_with(reader, thread_stacks_idle(&reader->profile));
        break;
    case LINE_TRUNCATED:
        if (in_stack)
            return end_stack_with(reader, thread_stacks_truncated(&reader->profile, line->reason));
        break;
    case LINE_GDB_GAVE_UP:
        tally_add(&reader->given_up, reader->stack.frames_read > 0, reader->lines.number);
        return end_stack(reader);
    case LINE_BEFORE_LONE_FRAME:
    case LINE_BEFORE_STACK:
        error = end_stack(reader);
        reader->expects_lone_frame = line->kind == LINE_BEFORE_LONE_FRAME;
        break;
    case LINE_OTHER:
        read_other(reader, line);
        break;
    case LINE_NOISE:
        break;
    }
    return error;
}

/* A log that ends between two frames cannot be told from a whole one. */
static struct error *check_end(const struct log_reader *reader)
{
    const struct log_frame *frame = &reader->frame;
    const struct stack *stack = &reader->stack;
    const char *place = NULL;
    if (!reader->frame_line) {
        bool is_bare = stack->heading_line == reader->lines.number;
        place = is_bare && stack->dialect != DIALECT_XHSTACK ? "after a thread's heading" : NULL;
    } else if (frame->state == FRAME_NAMED) {
        place = "inside a frame";
    } else if (reader->frame_is_open && (frame->number == 0 || stack->frames_read)) {
        bool short_address = frame->dialect == DIALECT_ELFUTILS &&
                             frame->address_size < stack->address_size && frame->number > 0;
        place = frame->state == FRAME_UNREAD || short_address ? "inside a frame" : NULL;
    }
    return place ? error_new("cut off at line %" PRIu64 ", %s; was it still being written? If "
                             "not, delete that last stack",
                             reader->lines.number, place)
                 : NULL;
}

static bool has_found_frames(const struct log_reader *reader)
{
    return reader->profile.samples.count || reader->functions.count;
}

static struct error *read_lines(struct log_reader *reader)
{
    struct error *error = NULL;
    size_t preamble = 0;
    for (struct log_line line;
         preamble <= MAX_LOG_PREAMBLE && log_lines_next(&reader->lines, &line);) {
        if ((error = read_line(reader, &line)))
            return error_context(error, "line %" PRIu64, reader->lines.number);
        preamble += has_found_frames(reader) ? 0 : line.indent + line.text.size + 1;
    }
    error = check_end(reader);
    if (!error)
        error = end_frame(reader);
    return error ? error : end_stack(reader);
}

static struct error *no_stacks(const struct log_reader *reader)
{
    if (reader->unread.count)
        return error_coded(FORMAT_FOREIGN,
                           "line %" PRIu64 " looks like a frame, but not like one of gstack, gdb, "
                           "eu-stack or xhstack, and no stack was found",
                           reader->unread.first_line);
    if (reader->frameless.count)
        return error_new("no thread has any frames, from line %" PRIu64 " on; could the tool "
                         "attach to the process?",
                         reader->frameless.first_line);
    return error_coded(FORMAT_FOREIGN,
                       "not a profile: from line 1 to line %" PRIu64 " there is no xhprof array, "
                       "folded stack or stack trace",
                       reader->lines.number);
}

static void warn(const struct log_reader *reader, struct warnings *warnings)
{
    const struct {
        const struct tally *tally;
        const char *noun, *trouble;
    } troubles[] = {
        {&reader->unread, "line", "looked like part of a stack, but could not be understood"},
        {&reader->gaps, "stack", "had frames missing, shown as ??"},
        {&reader->given_up, "stack", "ended before the root, where gdb stopped"},
        {&reader->frameless, "thread", "had no frames"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(troubles); i++) {
        struct tally tally = *troubles[i].tally;
        if (tally.count)
            warnings_add(warnings, "%s: %" PRIu64 " %s%s %s (%s line %" PRIu64 ")",
                         reader->lines.input->name, tally.count, troubles[i].noun,
                         plural(tally.count), troubles[i].trouble,
                         tally.count > 1 ? "first at" : "at", tally.first_line);
    }
}

/* Any text may be a log, with its first stack far down. */
static bool recognise(struct str start)
{
    return !memchr(start.data, '\0', start.size) || str_contains(start, STR("\n#0 "));
}

static struct error *read_stack_log(struct input *input, struct profile_sink *sink)
{
    struct log_reader reader = {.stack.threads = 1};
    thread_stacks_init(&reader.profile);
    log_lines_init(&reader.lines, input);

    struct error *error = read_lines(&reader);
    if (!error && reader.profile.samples.count == 0)
        error = no_stacks(&reader);
    if (!error && !input->error)
        warn(&reader, sink->warnings);
    if (!error)
        error = input_deliver(input, &reader.profile, sink);

    profile_deinit(&reader.profile);
    log_lines_deinit(&reader.lines);
    buffer_deinit(&reader.pid);
    vector_deinit(&reader.functions);
    buffer_deinit(&reader.frame_text);
    return error;
}

const struct format stack_log_format = {
    .name = "stack log",
    .recognise = recognise,
    .read = read_stack_log,
};
