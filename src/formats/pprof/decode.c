#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "formats/io/limits.h"
#include "formats/io/stack_builder.h"
#include "formats/io/time_stamps.h"
#include "formats/pprof/comments.h"
#include "formats/pprof/decode.h"
#include "formats/pprof/decode_code.h"
#include "formats/pprof/time_log.h"
#include <errno.h>

/* Where one of the profile's metrics comes from. */
struct column {
    size_t index;
    int64_t factor;
};

struct decoder {
    const Pprof__Profile *message;
    struct profile *profile;
    struct column columns[PROFILE_MAX_METRICS];
    struct code_decoder code;
    location_chain stack;
    VECTOR(struct label) labels;
    uint64_t frames_read;
    VECTOR(uint32_t) rows; /* by the file's samples, if it has a time log */
    time_stamp_list stamps;

    struct arena arena; /* holds the message */
    size_t arena_size;
};

static const struct known_unit {
    const char *name;
    enum unit unit;
    int64_t factor;
} known_units[] = {
    {"", UNIT_COUNT, 1},
    {"count", UNIT_COUNT, 1},
    {"nanoseconds", UNIT_NANOSECONDS, 1},
    {"ns", UNIT_NANOSECONDS, 1},
    {"microseconds", UNIT_MICROSECONDS, 1},
    {"us", UNIT_MICROSECONDS, 1},
    {"milliseconds", UNIT_MICROSECONDS, 1000},
    {"ms", UNIT_MICROSECONDS, 1000},
    {"seconds", UNIT_MICROSECONDS, 1000000},
    {"bytes", UNIT_BYTES, 1},
    {"kilobytes", UNIT_BYTES, 1024},
};

static const struct known_unit *find_unit(struct str name)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_units); i++)
        if (str_equal(name, str_of(known_units[i].name)))
            return &known_units[i];
    return NULL;
}

static struct str string_at(struct decoder *decoder, int64_t index)
{
    return code_decoder_string(&decoder->code, index);
}

/* The default sample type: the one that the file names, or else the count of samples, or else the
 * last one, which is pprof's own rule. */
static size_t default_column(struct decoder *decoder)
{
    const Pprof__Profile *message = decoder->message;
    const struct str choices[] = {string_at(decoder, message->default_sample_type), METRIC_SAMPLES};
    for (size_t choice = 0; choice < ARRAY_SIZE(choices); choice++)
        for (size_t i = 0; i < message->n_sample_type; i++)
            if (str_equal(string_at(decoder, message->sample_type[i]->type), choices[choice]))
                return i;
    return message->n_sample_type - 1;
}

static void add_metric(struct decoder *decoder, size_t column)
{
    const Pprof__ValueType *type = decoder->message->sample_type[column];
    struct str name = string_at(decoder, type->type), unit_name = string_at(decoder, type->unit);
    const struct known_unit *unit = find_unit(unit_name);
    /* If our model lacks the unit, it goes into the metric's name, so that values in different
     * units are never added together. */
    if (!unit || name.size == 0 || profile_find_metric(decoder->profile, name) >= 0)
        name = arena_printf(&decoder->arena, "%.*s/%.*s", STR_ARG(name), STR_ARG(unit_name));
    size_t metric = profile_add_metric(decoder->profile, name, unit ? unit->unit : UNIT_COUNT);
    decoder->columns[metric] = (struct column){column, unit ? unit->factor : 1};
}

static struct error *read_metrics(struct decoder *decoder)
{
    size_t count = decoder->message->n_sample_type;
    if (count == 0)
        return error_new("it names no sample type; was it cut off?");
    if (count > PROFILE_MAX_METRICS)
        return error_coded(EFBIG, "it has %zu sample types; the limit is %d", count,
                           PROFILE_MAX_METRICS);
    size_t first = default_column(decoder);
    add_metric(decoder, first);
    for (size_t i = 0; i < count; i++)
        if (i != first)
            add_metric(decoder, i);
    return NULL;
}

static void read_times(struct decoder *decoder)
{
    const Pprof__Profile *message = decoder->message;
    struct profile *profile = decoder->profile;
    profile->start_ns = message->time_nanos > 0 ? message->time_nanos : 0;
    profile->duration_ns = message->duration_nanos > 0 ? message->duration_nanos : 0;

    const struct known_unit *unit =
        message->period_type ? find_unit(string_at(decoder, message->period_type->unit)) : NULL;
    if (!unit || (unit->unit != UNIT_NANOSECONDS && unit->unit != UNIT_MICROSECONDS))
        return;
    int64_t factor = unit->factor * (unit->unit == UNIT_MICROSECONDS ? NS_PER_US : 1);
    if (message->period > 0 && message->period <= INT64_MAX / factor)
        profile->period_ns = message->period * factor;
}

static void read_comment(struct profile *profile, struct str comment)
{
    struct str key, value;
    uint64_t runs;
    if (str_equal(comment, PPROF_COMMENT_ESTIMATED))
        profile->estimated = true;
    else if (str_consume(&comment, PPROF_COMMENT_NOTE))
        profile_add_note(profile, comment);
    else if (str_consume(&comment, PPROF_COMMENT_FACT) && str_cut(comment, STR("="), &key, &value))
        profile_set_fact(profile, key, value);
    else if (str_consume(&comment, PPROF_COMMENT_RUNS) && str_to_u64(comment, 10, &runs) &&
             runs > 0 && runs <= UINT32_MAX)
        profile->runs = runs;
}

static struct error *read_stack(struct decoder *decoder, const Pprof__Sample *sample)
{
    struct error *error = NULL;
    decoder->stack.count = 0;
    for (size_t i = sample->n_location_id; !error && i-- > 0;)
        error = code_decoder_push(&decoder->code, sample->location_id[i], &decoder->stack);
    /* A location may hold many inlined functions, so one byte of the file can stand for any number
     * of frames. That is why frames have a limit of their own. */
    decoder->frames_read += decoder->stack.count;
    if (!error && decoder->frames_read > MAX_PPROF_FRAMES)
        return error_coded(EFBIG, "more than %s frames in all, the limit",
                           grouped(MAX_PPROF_FRAMES).text);
    return error;
}

static enum run_state state_in(struct label label)
{
    for (enum run_state state = RUN_STATE_RUNNING; state <= RUN_STATE_WAITING; state++)
        if (str_equal(label.key, LABEL_STATE) && str_equal(label.value, run_state_name(state)))
            return state;
    return RUN_STATE_UNKNOWN;
}

/* The extension gives each sample its time in such a label, counting from the start. */
static bool is_time_stamp(struct decoder *decoder, const Pprof__Label *label)
{
    return !label->str && label->num >= 0 && decoder->profile->period_ns &&
           decoder->profile->start_ns && label->num <= INT64_MAX - decoder->profile->start_ns &&
           str_equal(string_at(decoder, label->key), STR("time")) &&
           str_equal(string_at(decoder, label->num_unit), STR("nanoseconds"));
}

/* Returns a sample that lacks only its node. Sets `time_ns` if a label gives it. */
static struct sample read_labels(struct decoder *decoder, const Pprof__Sample *given,
                                 int64_t *time_ns)
{
    struct sample sample = {.node = NO_ID};
    decoder->labels.count = 0;
    for (size_t i = 0; i < given->n_label; i++) {
        const Pprof__Label *raw = given->label[i];
        if (is_time_stamp(decoder, raw)) {
            *time_ns = decoder->profile->start_ns + raw->num;
            continue;
        }
        struct label label = {string_at(decoder, raw->key),
                              raw->str ? string_at(decoder, raw->str)
                                       : arena_printf(&decoder->arena, "%" PRId64, raw->num)};
        if (state_in(label) != RUN_STATE_UNKNOWN)
            sample.state = state_in(label);
        else
            vector_push(&decoder->labels, label);
    }
    sample.label_set =
        profile_label_set(decoder->profile, decoder->labels.items, decoder->labels.count);
    return sample;
}

static void keep_time(struct decoder *decoder, struct sample sample, const int64_t *values,
                      int64_t time_ns)
{
    struct profile *profile = decoder->profile;
    uint32_t row = sample_of_located_stack(profile, &decoder->stack, sample);
    int metric = profile_find_metric(profile, METRIC_SAMPLES);
    int64_t count = metric < 0 ? 1 : values[metric];
    if (decoder->message->time_log)
        vector_push(&decoder->rows, row);
    else if (count > 0 && count <= UINT32_MAX)
        vector_push(&decoder->stamps,
                    (struct time_stamp){time_ns, time_log_thread(&profile->log, 0, 0, STR("php")),
                                        row, (uint32_t)count});
}

static struct error *read_sample(struct decoder *decoder, const Pprof__Sample *sample)
{
    size_t count = decoder->profile->metric_count;
    if (sample->n_value != count)
        return error_new("it has %zu value%s for %zu sample type%s", sample->n_value,
                         plural(sample->n_value), count, plural(count));
    int64_t values[PROFILE_MAX_METRICS];
    for (size_t i = 0; i < count; i++) {
        struct column column = decoder->columns[i];
        if (__builtin_mul_overflow(sample->value[column.index], column.factor, &values[i]))
            return error_coded(EOVERFLOW, "a value is more than 64 bits hold");
    }
    struct error *error = read_stack(decoder, sample);
    if (error)
        return error;
    int64_t time_ns = 0;
    struct sample labelled = read_labels(decoder, sample, &time_ns);
    error = add_located_stack(decoder->profile, &decoder->stack, labelled, values);
    if (!error && (time_ns || decoder->message->time_log))
        keep_time(decoder, labelled, values, time_ns);
    return error;
}

static struct error *read_message(struct decoder *decoder)
{
    const Pprof__Profile *message = decoder->message;
    if (message->n_comment > MAX_PPROF_COMMENTS)
        return error_coded(EFBIG, "more than %s comments, the limit",
                           grouped(MAX_PPROF_COMMENTS).text);
    for (size_t i = 0; i < message->n_comment; i++)
        read_comment(decoder->profile, string_at(decoder, message->comment[i]));
    read_times(decoder);

    struct error *error = read_metrics(decoder);
    if (!error)
        error = code_decoder_read(&decoder->code);
    for (size_t i = 0; !error && i < message->n_sample; i++)
        error = error_context(read_sample(decoder, message->sample[i]), "sample %zu", i + 1);
    if (!error && message->time_log)
        error = decode_time_log(&decoder->code, decoder->rows.items);
    time_stamps_log(&decoder->stamps, decoder->profile);
    if (!error && decoder->code.string_is_missing)
        return error_new("it refers to strings past the %zu in its table; was it cut off?",
                         message->n_string_table);
    return error;
}

/* The allocator for protobuf-c. It has a limit, since two bytes of the file can make protobuf-c
 * allocate a whole struct. */
static void *allocate(void *context, size_t size)
{
    struct decoder *decoder = context;
    decoder->arena_size += size;
    return decoder->arena_size > MAX_UNPACKED_PPROF_SIZE ? NULL
                                                         : arena_alloc(&decoder->arena, size);
}

static void leave_to_arena(void *context, void *pointer)
{
    (void)context;
    (void)pointer;
}

struct error *pprof_decode(struct str bytes, struct profile *profile)
{
    profile_init(profile, PROFILE_TREE);
    struct decoder decoder = {.profile = profile};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &decoder};
    decoder.message = pprof__profile__unpack(&allocator, bytes.size, (const uint8_t *)bytes.data);
    decoder.code = (struct code_decoder){.message = decoder.message, .profile = profile};

    struct error *error;
    if (decoder.message)
        error = read_message(&decoder);
    else if (decoder.arena_size > MAX_UNPACKED_PPROF_SIZE)
        error = error_coded(EFBIG, "it unpacks to more than %d MiB, the limit",
                            MAX_UNPACKED_PPROF_SIZE / MIB);
    else
        error = error_new("damaged inside one of its pprof messages");

    code_decoder_deinit(&decoder.code);
    vector_deinit(&decoder.stack);
    vector_deinit(&decoder.labels);
    vector_deinit(&decoder.rows);
    vector_deinit(&decoder.stamps);
    arena_deinit(&decoder.arena);
    return error;
}
