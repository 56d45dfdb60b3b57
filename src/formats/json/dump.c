#include "formats/json/dump.h"

#include "base/clock.h"
#include "formats/io/json_value.h"
#include "formats/io/stack_builder.h"
#include "formats/io/thread_stacks.h"
#include "formats/io/time_stamps.h"

struct id_text {
    char text[24];
};

bool dump_json_recognise(const json_t *document)
{
    return json_is_array(json_object_get(document, "processes"));
}

static struct id_text id_text(const json_t *object, const char *key)
{
    struct id_text id = {""};
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value))
        snprintf(id.text, sizeof id.text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return id;
}

static enum code_kind kind_of(const json_t *frame)
{
    for (enum code_kind kind = CODE_NATIVE; kind <= CODE_KERNEL; kind++)
        if (str_equal(json_member_text(frame, "kind"), code_kind_name(kind)))
            return kind;
    return CODE_UNKNOWN;
}

static uint32_t line_of(const json_t *frame, const char *key)
{
    json_int_t line = json_integer_value(json_object_get(frame, key));
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

static uint32_t location_of(const json_t *given, struct profile *profile)
{
    struct logged_frame frame = {
        .kind = kind_of(given),
        .function = json_member_text(given, "function"),
        .module = json_member_text(given, "module"),
        .file = json_member_text(given, "file"),
        .line = line_of(given, "line"),
        .first_line = line_of(given, "first_line"),
    };
    struct str offset = json_member_text(given, "offset");
    char *name = NULL;
    if (frame.function.size == 0 && frame.module.size && offset.size) {
        name = xasprintf("%.*s+%.*s", STR_ARG(str_basename(frame.module)), STR_ARG(offset));
        frame.function = str_of(name);
    }
    uint32_t location = thread_stacks_frame(profile, &frame);
    free(name);
    return location;
}

static enum run_state state_of(const json_t *thread)
{
    struct str letter = json_member_text(thread, "state");
    if (letter.size == 0)
        return RUN_STATE_UNKNOWN;
    return str_equal(letter, STR("R")) ? RUN_STATE_RUNNING : RUN_STATE_WAITING;
}

static struct error *read_frames(const json_t *thread, struct profile *profile,
                                 location_chain *stack)
{
    const json_t *frames = json_object_get(thread, "frames");
    if (frames && !json_is_array(frames) && !json_is_null(frames))
        return error_new("its \"frames\" are not a list");
    struct error *error = NULL;
    for (size_t i = 0; !error && i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        error = json_is_object(frame) ? push_frame(stack, location_of(frame, profile))
                                      : error_new("frame %zu is not an object", i);
    }
    struct str reason = json_member_text(thread, "truncated");
    if (!error && reason.size)
        error = push_frame(stack, thread_stacks_truncated(profile, reason));
    if (!error && stack->count == 0 && json_is_true(json_object_get(thread, "idle")))
        error = push_frame(stack, thread_stacks_idle(profile));
    return error;
}

static struct error *add_thread(const json_t *process, const json_t *thread,
                                struct profile *profile, struct log_dates *dates)
{
    const json_t *given_count = json_object_get(thread, "count");
    int64_t count = given_count ? json_integer_value(given_count) : 1;
    if (!json_is_object(thread) || count < 1)
        return error_new("expected an object, whose \"count\" is positive if it has one");

    struct id_text pid = id_text(process, "pid"), tid = id_text(thread, "tid");
    struct thread_labels labels = {.name = json_member_text(thread, "name")};
    if (count == 1)
        labels = (struct thread_labels){str_of(pid.text), str_of(tid.text), labels.name};

    location_chain stack = {0};
    struct error *error = read_frames(thread, profile, &stack);
    struct sample sample = {.label_set = thread_stacks_labels(profile, labels),
                            .state = state_of(thread)};
    location_chain root_first = stack; /* once it has been added */
    if (!error)
        error = thread_stacks_add(profile, &stack, sample, count);
    if (!error && dates->last.time_ns && count == 1 && root_first.count)
        log_dates_use(dates, dates->last, profile,
                      sample_of_located_stack(profile, &root_first, sample));
    vector_deinit(&stack);
    return error;
}

/* 0 if it has none. */
static int64_t time_of(const json_t *document)
{
    double seconds = json_number_value(json_object_get(document, "time"));
    return seconds > 0 && seconds < UINT32_MAX ? (int64_t)(seconds * 1e6) * NS_PER_US : 0;
}

struct error *dump_json_add(const json_t *document, struct profile *profile,
                            struct log_dates *dates)
{
    /* Each dump counts as a line with a date. */
    dates->last = (struct log_date){time_of(document), dates->last.line + 1};
    const json_t *processes = json_object_get(document, "processes");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        const json_t *threads = json_object_get(process, "threads");
        if (!json_is_array(threads))
            return error_new("processes[%zu] has no list of \"threads\"", i);
        for (size_t j = 0; j < json_array_size(threads); j++) {
            struct error *error = add_thread(process, json_array_get(threads, j), profile, dates);
            if (error)
                return error_context(error, "processes[%zu].threads[%zu]", i, j);
        }
    }
    return NULL;
}
