/* The saved output of gstack, pstack, gdb, eu-stack, pt-eustack and `xhstack dump`. */
#include <inttypes.h>

#include "formats/io/limits.h"
#include "formats/io/parse.h"
#include "formats/io/stack_builder.h"
#include "formats/io/thread_stacks.h"
#include "formats/stacklog/line_reader.h"
#include "formats/stacklog/stacks.h"

enum {
    /* A frame is parsed again for each line that continues it, so their number needs a limit. */
    MAX_FRAME_LINES = 500,
    MAX_FRAME_SIZE = 128 << 10,
    SEEN_LINES = 4096,
};

/* The last frame, while further lines may continue it. */
struct open_frame {
    uint64_t line; /* 0 without one */
    uint64_t hash;
    struct buffer text;
    size_t line_count;
    bool ends_input;
    struct log_frame parsed;
};

/* An entry in the cache of parsed frames. A log of one process has the same few lines over and
 * over. */
struct seen_line {
    uint64_t hash;
    size_t indent;
    struct log_known_frame known;
};

struct log_reader {
    struct log_line_reader lines;
    struct log_stacks stacks;
    struct open_frame frame;
    size_t frame_indent;
    struct seen_line *seen;
    bool has_pt_eustack_frames, has_other_frames;
};

static struct log_known_frame known_frame_of(const struct log_frame *frame, struct profile *profile)
{
    struct logged_frame logged = {
        .kind = frame->is_php ? CODE_PHP : CODE_NATIVE,
        .function = frame->function,
        .module = frame->module,
        .file = frame->file,
        .line = frame->line,
    };
    uint32_t location = thread_stacks_frame(profile, &logged);
    return (struct log_known_frame){frame->number, location, frame->dialect,
                                    (uint32_t)frame->address_size};
}

static struct error *end_frame(struct log_reader *reader)
{
    struct open_frame *frame = &reader->frame;
    const struct log_frame *parsed = &frame->parsed;
    uint64_t line = frame->line;
    if (!line)
        return NULL;
    frame->line = 0;
    if (parsed->state == FRAME_UNREAD)
        return log_stacks_unread_frame(&reader->stacks, parsed->number, line);

    reader->has_pt_eustack_frames |= parsed->is_from_pt_eustack;
    reader->has_other_frames |= !parsed->is_from_pt_eustack;
    struct log_known_frame known = known_frame_of(parsed, &reader->stacks.profile);
    if (frame->line_count == 1 && parsed->state == FRAME_WHOLE &&
        (parsed->function.size || parsed->module.size))
        reader->seen[frame->hash % SEEN_LINES] =
            (struct seen_line){frame->hash, reader->frame_indent, known};
    return log_stacks_frame(&reader->stacks, known, line);
}

static void extend_frame(struct log_reader *reader, struct str text)
{
    struct open_frame *frame = &reader->frame;
    if (frame->line_count++)
        buffer_append_byte(&frame->text, ' ');
    buffer_append(&frame->text, text);
    frame->ends_input = reader->lines.is_open;

    /* A new stack without a heading may come from a different tool than the last one. */
    const struct log_stack *stack = &reader->stacks.current;
    text = buffer_str(&frame->text);
    bool starts_anew = stack->frames && str_starts_with(text, STR("#0"));
    log_frame_parse(text, starts_anew ? DIALECT_UNKNOWN : stack->dialect, &frame->parsed);
}

static void start_frame(struct log_reader *reader, const struct log_line *line, uint64_t hash)
{
    reader->frame.line = reader->lines.number;
    reader->frame.hash = hash;
    reader->frame.line_count = reader->frame.text.size = 0;
    reader->frame_indent = line->indent;
    extend_frame(reader, line->text);
}

static bool continues_frame(const struct open_frame *frame, const struct log_line *line)
{
    const struct log_frame *parsed = &frame->parsed;
    if (!frame->line || frame->line_count == MAX_FRAME_LINES || frame->text.size > MAX_FRAME_SIZE)
        return false;
    if (parsed->state != FRAME_WHOLE)
        return !log_line_is_from_shell(line);
    if (parsed->file.size || parsed->module.size || parsed->dialect == DIALECT_XHSTACK)
        return false;
    struct str rest = line->text, word = str_next_word(&rest);
    if (parsed->dialect == DIALECT_ELFUTILS)
        return parsed->function.size == 0 && str_equal(word, STR("in"));
    /* `bt full` shows local variables, and one may be called "at" or "from". */
    return (str_equal(word, STR("at")) || str_equal(word, STR("from"))) &&
           !str_starts_with(rest, STR(" ="));
}

/* Whether a frame stands somewhere inside the line, such as behind a prefix that we don't know. */
static bool holds_frame(struct str text)
{
    for (str_next(&text, '#'); text.size; str_next(&text, '#'))
        if (take_digits(&text).size && str_starts_with(skip_blanks(text), STR("0x")))
            return true;
    return false;
}

static void read_other(struct log_reader *reader, const struct log_line *line)
{
    struct log_stacks *stacks = &reader->stacks;
    struct str file;
    uint32_t source_line;
    if (line->indent <= reader->frame_indent || !stacks->current.frames) {
        if (holds_frame(line->text))
            log_problem_add(&stacks->unread, 1, reader->lines.number);
        else if (stacks->current.frames && !log_line_is_from_shell(line))
            log_problem_add(&stacks->current.strays, 1, reader->lines.number);
    } else if (stacks->current.dialect == DIALECT_ELFUTILS &&
               log_place_parse(line->text, &file, &source_line)) {
        uint32_t *last = vector_last(&stacks->locations);
        *last = thread_stacks_place(&stacks->profile, *last, file, source_line);
    }
}

static struct error *read_line(struct log_reader *reader, const struct log_line *line,
                               uint64_t hash)
{
    struct log_stacks *stacks = &reader->stacks;
    struct error *error = NULL;
    switch (line->kind) {
    case LINE_FRAME:
        start_frame(reader, line, hash);
        break;
    case LINE_THREAD:
    case LINE_PROCESS:
        return log_stacks_heading(stacks, line, reader->lines.number);
    case LINE_IDLE:
        return stacks->current.frames
                   ? NULL
                   : log_stacks_end(stacks, thread_stacks_idle(&stacks->profile));
    case LINE_TRUNCATED:
        return log_stacks_end(stacks, thread_stacks_truncated(&stacks->profile, line->reason));
    case LINE_GDB_GAVE_UP:
        log_problem_add(&stacks->given_up, stacks->current.frames > 0, reader->lines.number);
        return log_stacks_end(stacks, NO_ID);
    case LINE_ELFUTILS_GAVE_UP:
        if (!stacks->current.frames)
            break;
        log_problem_add(&stacks->cut, 1, reader->lines.number);
        return log_stacks_end(stacks, thread_stacks_truncated(&stacks->profile, line->reason));
    case LINE_BEFORE_LONE_FRAME:
    case LINE_BEFORE_STACK:
        error = log_stacks_end(stacks, NO_ID);
        stacks->expects_lone_frame = line->kind == LINE_BEFORE_LONE_FRAME;
        break;
    case LINE_OTHER:
        read_other(reader, line);
        log_dates_read(&stacks->dates, line->text, reader->lines.number);
        break;
    case LINE_NOISE:
        log_dates_read(&stacks->dates, line->text, reader->lines.number);
        break;
    }
    return error;
}

static struct error *read_text(struct log_reader *reader, struct str text)
{
    /* The dialect is part of the key, since the same text means a different frame in another
     * dialect. With 64 bits, the risk of a collision is negligible. */
    uint64_t hash = hash_bytes(text.data, text.size) + reader->stacks.current.dialect;
    struct seen_line seen = reader->seen[hash % SEEN_LINES];
    if (seen.hash == hash && text.size) {
        struct error *error = end_frame(reader);
        reader->frame_indent = seen.indent;
        return error ? error : log_stacks_frame(&reader->stacks, seen.known, reader->lines.number);
    }

    struct log_line line;
    log_line_parse(text, &line);
    if (line.kind == LINE_OTHER && continues_frame(&reader->frame, &line)) {
        extend_frame(reader, line.text);
        return NULL;
    }
    /* A pager may stop between the lines of one frame, and leave a blank one. */
    struct error *error = line.text.size ? end_frame(reader) : NULL;
    return error ? error : read_line(reader, &line, hash);
}

/* Says where the log was cut off, or returns NULL if it seems whole. A log that was cut between two
 * frames cannot be told from a whole one. */
static const char *place_of_cut(const struct log_reader *reader)
{
    const struct log_frame *frame = &reader->frame.parsed;
    const struct log_stack *stack = &reader->stacks.current;
    if (!reader->frame.line) {
        bool ends_in_heading = stack->heading_line && stack->heading_line == reader->lines.number;
        return ends_in_heading && stack->dialect != DIALECT_XHSTACK ? "after a thread's heading"
                                                                    : NULL;
    }
    bool has_short_address = frame->dialect == DIALECT_ELFUTILS && frame->number > 0 &&
                             frame->address_size < stack->address_size;
    bool breaks_off = reader->frame.ends_input && (frame->number == 0 || stack->frames) &&
                      (frame->state == FRAME_UNREAD || has_short_address);
    return frame->state == FRAME_NAMED || breaks_off ? "inside a frame" : NULL;
}

static struct error *read_lines(struct log_reader *reader)
{
    struct error *error;
    size_t preamble = 0;
    for (struct str text;
         preamble <= MAX_LOG_PREAMBLE && log_line_reader_next(&reader->lines, &text);) {
        if ((error = read_text(reader, text)))
            return error_context(error, "line %" PRIu64, reader->lines.number);
        preamble += reader->stacks.profile.functions.count ? 0 : text.size + 1;
    }
    const char *place = place_of_cut(reader);
    if (place)
        return error_new("cut off at line %" PRIu64 ", %s; if it is no longer being written, "
                         "delete that last stack",
                         reader->lines.number, place);
    error = end_frame(reader);
    return error ? error : log_stacks_end(&reader->stacks, NO_ID);
}

static struct error *no_stacks(const struct log_reader *reader)
{
    if (reader->stacks.unread.count)
        return error_coded(FORMAT_FOREIGN,
                           "line %" PRIu64 " looks like a frame, but not like one of gstack, gdb, "
                           "eu-stack or xhstack, and no stack was found",
                           reader->stacks.unread.first_line);
    if (reader->stacks.frameless.count)
        return error_new("no thread has any frames, from line %" PRIu64 " on; could the tool "
                         "attach to the process?",
                         reader->stacks.frameless.first_line);
    return error_coded(FORMAT_FOREIGN,
                       "not a profile: up to line %" PRIu64 " there is no xhprof array, folded "
                       "stack or stack trace",
                       reader->lines.number);
}

/* Accepts any text, since a log's first stack may come far down in the file. */
static bool recognise(struct str start)
{
    return !memchr(start.data, '\0', start.size) || str_contains(start, STR("#0 "));
}

static struct error *read_stack_log(struct input_file *input, struct profile_sink *sink)
{
    struct log_reader reader = {.seen = xcalloc(SEEN_LINES, sizeof *reader.seen)};
    log_stacks_init(&reader.stacks);
    log_line_reader_init(&reader.lines, input);

    struct error *error = read_lines(&reader);
    /* Only its frames tell pt-eustack's log, which is an import, from gdb's. */
    if (reader.has_pt_eustack_frames && !reader.has_other_frames && sink->refuses_imports) {
        error_free(error);
        error = admit_import(sink);
    }
    if (!error && reader.stacks.profile.samples.count == 0)
        error = no_stacks(&reader);
    if (!error && !input->error)
        log_stacks_warn(&reader.stacks, input->name, sink->warnings);
    if (!error) {
        log_dates_apply(&reader.stacks.dates, &reader.stacks.profile);
        error = input_file_deliver(input, &reader.stacks.profile, sink);
    }

    log_stacks_deinit(&reader.stacks);
    log_line_reader_deinit(&reader.lines);
    buffer_deinit(&reader.frame.text);
    free(reader.seen);
    return error;
}

const struct format stack_log_format = {
    .name = "stack log",
    .recognise = recognise,
    .read = read_stack_log,
};
