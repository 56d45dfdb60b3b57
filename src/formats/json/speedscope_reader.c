#include "formats/json/speedscope_reader.h"

#include <math.h>

#include "base/text.h"
#include "formats/io/json_value.h"
#include "formats/io/parse.h"
#include "formats/io/rescale.h"
#include "formats/io/stack_builder.h"
#include "formats/io/thread_stacks.h"
#include "profile/copy.h"

/* What a weight becomes. Times are added up in nanoseconds, and rounded once, at the end. */
struct scale {
    struct metric metric;
    double factor;
};

struct speedscope_reader {
    struct profile tree;
    bool is_ours;
    location_chain frames; /* by their index in the file */
    double factor;         /* this and the rest are of the profile that is being read */
    uint32_t labels;
    uint32_t thread;  /* in the time log; NO_ID if the weights are not times in their order */
    uint32_t entered; /* frames opened since time last passed */
    int64_t now_ns;
};

bool speedscope_recognise(const json_t *document)
{
    return json_is_array(json_object_get(document, "profiles")) &&
           json_is_array(json_object_get(json_object_get(document, "shared"), "frames"));
}

static bool has_fractions(const json_t *profiles)
{
    for (size_t i = 0; i < json_array_size(profiles); i++) {
        const json_t *weights = json_object_get(json_array_get(profiles, i), "weights");
        for (size_t k = 0; k < json_array_size(weights); k++)
            if (fmod(json_number_value(json_array_get(weights, k)), 1) != 0)
                return true;
    }
    return false;
}

static struct scale scale_of(const json_t *profile, bool with_fractions)
{
    static const struct {
        const char *unit;
        double nanoseconds;
    } times[] = {
        {"nanoseconds", 1}, {"microseconds", 1e3}, {"milliseconds", 1e6}, {"seconds", 1e9}};
    struct str unit = json_member_text(profile, "unit");
    for (size_t i = 0; i < ARRAY_SIZE(times); i++)
        if (str_equal(unit, str_of(times[i].unit)))
            return (struct scale){{METRIC_WALL_TIME, UNIT_NANOSECONDS}, times[i].nanoseconds};
    if (str_equal(unit, STR("bytes")))
        return (struct scale){{STR("bytes"), UNIT_BYTES}, 1};
    return with_fractions ? (struct scale){{METRIC_MILLIONTHS, UNIT_COUNT}, 1e6}
                          : (struct scale){{METRIC_SAMPLES, UNIT_COUNT}, 1};
}

static void read_frames(struct speedscope_reader *reader, const json_t *frames)
{
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *given = json_array_get(frames, i);
        json_int_t number = json_integer_value(json_object_get(given, "line"));
        uint32_t line = number > 0 && number <= UINT32_MAX ? (uint32_t)number : 0;
        struct logged_frame frame = {.function = json_member_text(given, "name"),
                                     .file = json_member_text(given, "file"),
                                     .line = line};
        /* Ours has a frame for each function. Samplers have one for each line that they saw. */
        struct function function = {.name = frame.function, .file = frame.file, .line = line};
        vector_push(&reader->frames,
                    reader->is_ours
                        ? profile_bare_location(&reader->tree,
                                                profile_add_function(&reader->tree, &function))
                        : thread_stacks_frame(&reader->tree, &frame));
    }
}

static struct error *find_frame(const struct speedscope_reader *reader, const json_t *index,
                                uint32_t *location)
{
    json_int_t number = json_integer_value(index);
    if (!json_is_integer(index) || number < 0 || (size_t)number >= reader->frames.count)
        return error_new("it names a frame that is not among the file's %zu", reader->frames.count);
    *location = reader->frames.items[number];
    return NULL;
}

/* An empty stack is time in which nothing ran. */
static struct error *add_weight(struct speedscope_reader *reader, uint32_t node, double weight)
{
    int64_t value;
    if (weight < 0 || !round_to_int64(weight * reader->factor, &value))
        return error_new("its weight or time is %s", weight < 0 ? "negative" : "too large");
    struct time_run run = {.start_ns = reader->now_ns,
                           .length_ns = value,
                           .thread = reader->thread,
                           .entered = reader->entered};
    if (value > TIME_LOG_LATEST_NS - reader->now_ns)
        reader->thread = NO_ID;
    else
        reader->now_ns += value;
    if (node == NO_ID || value == 0)
        return NULL;
    reader->entered = 0;
    struct sample sample = {.node = node, .label_set = reader->labels};
    bool fits = reader->thread == NO_ID
                    ? profile_add_sample(&reader->tree, sample, &value)
                    : profile_add_timed_sample(&reader->tree, sample, &value, run);
    return fits ? NULL : profile_overflow();
}

static struct error *read_sample(struct speedscope_reader *reader, const json_t *stack,
                                 const json_t *weight)
{
    if (!json_is_array(stack) || !json_is_number(weight))
        return error_new("it needs a list of frames, and a weight");
    uint32_t node = NO_ID, location = NO_ID;
    for (size_t i = 0; i < json_array_size(stack); i++) {
        struct error *error = find_frame(reader, json_array_get(stack, i), &location);
        if (error)
            return error;
        node = profile_node_at(&reader->tree, node, location);
    }
    return add_weight(reader, node, json_number_value(weight));
}

static struct error *read_samples(struct speedscope_reader *reader, const json_t *profile)
{
    const json_t *stacks = json_object_get(profile, "samples");
    const json_t *weights = json_object_get(profile, "weights");
    struct error *error = NULL;
    for (size_t i = 0; !error && i < json_array_size(stacks); i++)
        error = error_context(
            read_sample(reader, json_array_get(stacks, i), json_array_get(weights, i)),
            "sample %zu", i + 1);
    return error;
}

/* Opens or closes a frame of the stack `node`. */
static struct error *read_event(struct speedscope_reader *reader, const json_t *event,
                                uint32_t *node)
{
    uint32_t location = NO_ID;
    struct error *error = find_frame(reader, json_object_get(event, "frame"), &location);
    if (error)
        return error;
    if (str_equal(json_member_text(event, "type"), STR("O"))) {
        *node = profile_node_at(&reader->tree, *node, location);
        reader->entered++;
        return NULL;
    }
    if (*node == NO_ID || reader->tree.nodes.items[*node].location != location)
        return error_new("it closes a frame that is not the innermost");
    *node = reader->tree.nodes.items[*node].parent;
    reader->entered -= reader->entered > 0;
    return NULL;
}

static struct error *read_events(struct speedscope_reader *reader, const json_t *profile)
{
    const json_t *events = json_object_get(profile, "events");
    uint32_t node = NO_ID;
    double last = json_number_value(json_object_get(profile, "startValue"));
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        double now = json_number_value(json_object_get(event, "at"));
        struct error *error = add_weight(reader, node, i ? now - last : fmax(now - last, 0));
        if (error || (error = read_event(reader, event, &node)))
            return error_context(error, "event %zu", i + 1);
        last = now;
    }
    double end = json_number_value(json_object_get(profile, "endValue"));
    return add_weight(reader, node, fmax(end - last, 0));
}

static struct error *read_profile(struct speedscope_reader *reader, const json_t *profile)
{
    struct str type = json_member_text(profile, "type");
    if (str_equal(type, STR("sampled")))
        return read_samples(reader, profile);
    if (str_equal(type, STR("evented")))
        return read_events(reader, profile);
    return error_new("its type is %s, and neither 'sampled' nor 'evented'", quoted(type).text);
}

static struct error *read_profiles(struct speedscope_reader *reader, const json_t *profiles,
                                   const char *file, struct warnings *warnings)
{
    bool with_fractions = has_fractions(profiles);
    struct metric metric = scale_of(json_array_get(profiles, 0), with_fractions).metric;
    profile_add_metric(&reader->tree, metric.name, metric.unit);
    if (str_equal(metric.name, METRIC_MILLIONTHS))
        profile_add_note(&reader->tree, MILLIONTHS_NOTE);

    struct error *error = NULL;
    size_t left_out = 0;
    for (size_t i = 0; !error && i < json_array_size(profiles); i++) {
        const json_t *profile = json_array_get(profiles, i);
        struct scale scale = scale_of(profile, with_fractions);
        if (scale.metric.unit != metric.unit) {
            left_out++;
            continue;
        }
        reader->factor = scale.factor;
        struct str name = json_member_text(profile, "name");
        reader->labels = thread_stacks_labels(&reader->tree, (struct thread_labels){.name = name});
        reader->now_ns = reader->entered = 0;
        reader->thread = metric.unit == UNIT_NANOSECONDS
                             ? time_log_add_thread(&reader->tree.log, 0, 0, name)
                             : NO_ID;
        error = error_context(read_profile(reader, profile), "profile %zu", i + 1);
    }
    if (!error && left_out)
        warnings_add(warnings, "%s: left out %zu profile%s in another unit than the first", file,
                     left_out, plural(left_out));
    return error;
}

/* Ours has a profile for each metric, named after it. The first is the one that was chosen. */
static struct error *read_our_profile(struct speedscope_reader *reader, const json_t *profile)
{
    struct str name = json_member_text(profile, "name"), remark;
    reader->tree.estimated = str_cut(name, STR(" (estimated"), &name, &remark);
    struct scale scale = scale_of(profile, false);
    profile_add_metric(&reader->tree, name.size ? name : scale.metric.name, scale.metric.unit);
    reader->factor = scale.factor;
    return read_profile(reader, profile);
}

struct error *speedscope_deliver(const json_t *document, struct input_file *input,
                                 struct profile_sink *sink)
{
    struct error *error = admit_import(sink);
    if (error)
        return error;
    struct speedscope_reader reader = {
        .thread = NO_ID,
        .is_ours = str_starts_with(json_member_text(document, "exporter"), STR("xhstack@"))};
    profile_init(&reader.tree, PROFILE_TREE);
    read_frames(&reader, json_object_get(json_object_get(document, "shared"), "frames"));
    const json_t *profiles = json_object_get(document, "profiles");
    error = reader.is_ours ? read_our_profile(&reader, json_array_get(profiles, 0))
                           : read_profiles(&reader, profiles, input->name, sink->warnings);
    if (!error && reader.tree.metrics[0].unit == UNIT_NANOSECONDS)
        rescale_to_microseconds(&reader.tree, 0);
    if (!error && reader.tree.samples.count)
        error = input_file_deliver(input, &reader.tree, sink);
    profile_deinit(&reader.tree);
    vector_deinit(&reader.frames);
    return error;
}
