#include "formats/tools/stack_text.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "formats/io/limits.h"
#include "formats/io/parse.h"
#include "formats/io/stack_builder.h"
#include "formats/io/terminal_text.h"
#include "formats/stacklog/line.h"

bool stack_text_has_line(struct str start, bool (*fits)(struct str line))
{
    struct buffer scratch = {0};
    char terminator = str_contains(start, STR("\n")) ? '\n' : '\r';
    bool found = false;
    while (start.size && !found)
        found = fits(str_trim(log_line_clean(str_trim(str_next(&start, terminator)), &scratch)));
    buffer_deinit(&scratch);
    return found;
}

void stack_text_label(struct stack_text *text, enum stack_label label, struct str value)
{
    text->labels[label].size = 0;
    buffer_append(&text->labels[label], value);
}

struct error *stack_text_push(struct stack_text *text, const struct logged_frame *frame)
{
    return push_frame(&text->frames, thread_stacks_frame(&text->profile, frame));
}

struct error *stack_text_truncate(struct stack_text *text, struct str reason)
{
    return push_frame(&text->frames, thread_stacks_truncated(&text->profile, reason));
}

struct error *stack_text_unread(struct stack_text *text, struct str line)
{
    if (terminal_is_prompt(line) || terminal_is_fence(line) || terminal_has_date(line))
        return NULL;
    if (text->input->line_is_open)
        return error_new("cut off in the middle of a line; if the file is no longer being "
                         "written, delete that last stack");
    if (text->unread++ == 0)
        text->first_unread_line = text->input->line_number;
    return NULL;
}

static uint32_t take_labels(struct stack_text *text)
{
    static const char *const keys[] = {
        [STACK_PID] = "pid",     [STACK_TID] = "tid",   [STACK_THREAD] = "thread",
        [STACK_EVENT] = "event", [STACK_POOL] = "pool", [STACK_SCRIPT] = "script",
        [STACK_PATH] = "path",
    };
    bool is_crowded = text->profile.label_sets.count > MAX_LABELLED_THREADS;
    if (is_crowded)
        profile_add_note(&text->profile, STR("the log has so many threads and paths that its later "
                                             "stacks have no pid, tid or path label"));
    struct label set[STACK_LABEL_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < STACK_LABEL_COUNT; i++) {
        bool has_many_values = i == STACK_PID || i == STACK_TID || i == STACK_PATH;
        if (text->labels[i].size && !(is_crowded && has_many_values))
            set[count++] = (struct label){str_of(keys[i]), buffer_str(&text->labels[i])};
    }
    return profile_label_set(&text->profile, set, count);
}

static int32_t id_in(const struct stack_text *text, enum stack_label label)
{
    uint64_t id;
    return str_to_u64(buffer_str(&text->labels[label]), 10, &id) && id <= INT32_MAX ? (int32_t)id
                                                                                    : 0;
}

/* `sample` lacks only its node, and the frames are root first. */
static void keep_time(struct stack_text *text, struct sample sample, size_t depth)
{
    sample.node = NO_ID;
    for (size_t i = 0; i < depth; i++)
        sample.node = profile_node_at(&text->profile, sample.node, text->frames.items[i]);
    int32_t pid = id_in(text, STACK_PID), tid = id_in(text, STACK_TID);
    struct str uri =
        buffer_str(&text->labels[text->labels[STACK_PATH].size ? STACK_PATH : STACK_SCRIPT]);
    struct timed_stack stack = {
        .time_ns = text->time_ns,
        .request_start_ns = text->request_start_ns,
        .sample = profile_sample_row(&text->profile, sample),
        .thread = time_log_thread(&text->profile.log, pid, tid ? tid : pid,
                                  buffer_str(&text->labels[STACK_THREAD])),
        .uri = uri.size ? string_table_intern(&text->times.uris, uri) : NO_ID,
    };
    stack_times_add(&text->times, stack);
}

struct error *stack_text_end(struct stack_text *text)
{
    struct error *error = NULL;
    if (text->frames.count) {
        struct sample sample = {.label_set = take_labels(text), .state = text->state};
        size_t depth = text->frames.count;
        error = thread_stacks_add(&text->profile, &text->frames, sample, 1);
        if (!error && text->time_ns)
            keep_time(text, sample, depth);
    }
    text->state = RUN_STATE_UNKNOWN;
    text->time_ns = text->request_start_ns = 0;
    for (size_t i = 0; i < STACK_LABEL_COUNT; i++)
        text->labels[i].size = 0;
    return error;
}

static struct error *read_lines(struct stack_text *text, const struct stack_syntax *syntax)
{
    struct error *error = NULL;
    struct buffer scratch = {0};
    for (struct str line; !error && input_file_line(text->input, &line);)
        error = syntax->read_line(text, str_trim(log_line_clean(line, &scratch)));
    buffer_deinit(&scratch);
    return error_context(error ? error : syntax->finish(text), "line %" PRIu64,
                         text->input->line_number);
}

struct error *stack_text_read(struct stack_text *text, const struct stack_syntax *syntax,
                              struct input_file *input, struct profile_sink *sink)
{
    text->input = input;
    thread_stacks_init(&text->profile);
    struct error *error = read_lines(text, syntax);
    if (!error && text->profile.samples.count == 0)
        error = error_new("it looks like the output of %s, but has no stacks", syntax->tool);
    if (!error && text->unread)
        warnings_add(sink->warnings,
                     "%s: skipped %" PRIu64 " line%s that %s doesn't write (%s line %" PRIu64 ")",
                     input->name, text->unread, plural(text->unread), syntax->tool,
                     text->unread > 1 ? "first at" : "at", text->first_unread_line);
    if (!error) {
        stack_times_apply(&text->times, &text->profile);
        error = input_file_deliver(input, &text->profile, sink);
    }
    profile_deinit(&text->profile);
    stack_times_deinit(&text->times);
    vector_deinit(&text->frames);
    for (size_t i = 0; i < STACK_LABEL_COUNT; i++)
        buffer_deinit(&text->labels[i]);
    return error;
}

bool parse_seconds(struct str text, int64_t *nanoseconds)
{
    uint64_t seconds;
    if (!str_to_u64(take_digits(&text), 10, &seconds) || seconds > UINT32_MAX ||
        !str_consume(&text, STR(".")))
        return false;
    struct str fraction = take_digits(&text);
    *nanoseconds = (int64_t)seconds * NS_PER_SECOND;
    int64_t place = NS_PER_SECOND;
    for (size_t i = 0; i < fraction.size; i++) {
        place /= 10;
        *nanoseconds += place * (fraction.data[i] - '0');
    }
    return fraction.size && text.size == 0;
}
