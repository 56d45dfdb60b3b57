#include "formats/json/dump.h"

#include "formats/io/json_value.h"
#include "formats/io/stack_builder.h"
#include "formats/io/thread_stacks.h"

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

static uint32_t function_of(const json_t *frame, struct profile *profile)
{
    struct str name = json_member_text(frame, "function");
    struct str module = json_member_text(frame, "module");
    struct str offset = json_member_text(frame, "offset");
    if (name.size) {
        uint32_t function = profile_function(profile, name);
        profile_place_function(profile, function, json_member_text(frame, "file"),
                               (uint32_t)json_integer_value(json_object_get(frame, "line")));
        return function;
    }
    if (module.size == 0 || offset.size == 0)
        return function_in_module(profile, module);
    char *text = xasprintf("%.*s+%.*s", STR_ARG(str_basename(module)), STR_ARG(offset));
    uint32_t function = profile_function(profile, str_of(text));
    free(text);
    return function;
}

static struct error *read_frames(const json_t *thread, struct profile *profile,
                                 function_chain *stack)
{
    const json_t *frames = json_object_get(thread, "frames");
    if (frames && !json_is_array(frames) && !json_is_null(frames))
        return error_new("its \"frames\" are not a list");
    struct error *error = NULL;
    for (size_t i = 0; !error && i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        error = json_is_object(frame) ? push_frame(stack, function_of(frame, profile))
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
                                struct profile *profile)
{
    const json_t *given_count = json_object_get(thread, "count");
    int64_t count = given_count ? json_integer_value(given_count) : 1;
    if (!json_is_object(thread) || count < 1)
        return error_new("expected an object, whose \"count\" is positive if it has one");

    struct id_text pid = id_text(process, "pid"), tid = id_text(thread, "tid");
    struct thread_labels labels = {.name = json_member_text(thread, "name")};
    if (count == 1)
        labels = (struct thread_labels){str_of(pid.text), str_of(tid.text), labels.name};

    function_chain stack = {0};
    struct error *error = read_frames(thread, profile, &stack);
    if (!error)
        error = thread_stacks_add(profile, &stack, thread_stacks_labels(profile, labels), count);
    vector_deinit(&stack);
    return error;
}

struct error *dump_json_add(const json_t *document, struct profile *profile)
{
    const json_t *processes = json_object_get(document, "processes");
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        const json_t *threads = json_object_get(process, "threads");
        if (!json_is_array(threads))
            return error_new("processes[%zu] has no list of \"threads\"", i);
        for (size_t j = 0; j < json_array_size(threads); j++) {
            struct error *error = add_thread(process, json_array_get(threads, j), profile);
            if (error)
                return error_context(error, "processes[%zu].threads[%zu]", i, j);
        }
    }
    return NULL;
}
