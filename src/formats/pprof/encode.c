#include <inttypes.h>

#include "formats/io/deep_stacks.h"
#include "formats/io/limits.h"
#include "formats/pprof/comments.h"
#include "formats/pprof/encode.h"
#include "formats/pprof/encoder.h"
#include "formats/pprof/time_log.h"
#include "profile/metric.h"
#include "profile/shape.h"

static Pprof__ValueType *value_type(struct encoder *encoder, struct metric metric)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = encoder_string(encoder, metric.name);
    type.unit = encoder_string(encoder, str_of(unit_name(metric.unit)));
    return KEEP(encoder, type);
}

static void add_header(struct encoder *encoder, const struct pprof_options *options)
{
    const struct profile *tree = encoder->tree;
    Pprof__Profile *message = &encoder->message;
    message->sample_type = NEW_ARRAY(encoder, Pprof__ValueType *, tree->metric_count);
    for (size_t i = 0; i < tree->metric_count; i++)
        message->sample_type[message->n_sample_type++] = value_type(encoder, tree->metrics[i]);
    message->default_sample_type = encoder_string(
        encoder, options->default_metric.size ? options->default_metric : tree->metrics[0].name);

    bool on_cpu = str_equal(profile_fact(tree, STR("mode")), STR("cpu"));
    struct metric period_type = options->period_type;
    if (period_type.name.size == 0)
        period_type = (struct metric){on_cpu ? STR("cpu") : STR("wall"), UNIT_NANOSECONDS};
    message->period_type = value_type(encoder, period_type);
    message->period = period_type.unit == UNIT_NANOSECONDS ? tree->period_ns : 1;
    message->time_nanos = tree->start_ns;
    message->duration_nanos = tree->duration_ns;
}

static void add_comment(struct encoder *encoder, struct str kind, struct str key, struct str text)
{
    struct buffer comment = {0};
    buffer_append(&comment, kind);
    buffer_append(&comment, key);
    buffer_append(&comment, key.size ? STR("=") : STR(""));
    buffer_append(&comment, text);
    encoder->message.comment[encoder->message.n_comment++] =
        encoder_string(encoder, buffer_str(&comment));
    buffer_deinit(&comment);
}

static void add_comments(struct encoder *encoder)
{
    const struct profile *tree = encoder->tree;
    encoder->message.comment =
        NEW_ARRAY(encoder, int64_t, 2 + tree->facts.count + tree->notes.count);
    if (tree->estimated)
        add_comment(encoder, PPROF_COMMENT_ESTIMATED, STR(""), STR(""));
    if (tree->runs != 1)
        add_comment(encoder, PPROF_COMMENT_RUNS, STR(""),
                    arena_printf(&encoder->arena, "%" PRIu64, tree->runs));
    vector_each (fact, &tree->facts)
        add_comment(encoder, PPROF_COMMENT_FACT, fact->key, fact->value);
    vector_each (note, &tree->notes)
        add_comment(encoder, PPROF_COMMENT_NOTE, STR(""), *note);
}

static void add_label(struct encoder *encoder, struct label given, Pprof__Sample *sample)
{
    /* An empty value would be read as the number 0. */
    if (given.value.size == 0)
        return;
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = encoder_string(encoder, given.key);
    label.str = encoder_string(encoder, given.value);
    sample->label[sample->n_label++] = KEEP(encoder, label);
}

static void add_sample(struct encoder *encoder, size_t index, const struct encoded_node *nodes)
{
    const struct profile *tree = encoder->tree;
    struct sample given = tree->samples.items[index];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.value = (int64_t *)profile_values(tree, index);
    sample.n_value = tree->metric_count;

    size_t depth = 0;
    for (uint32_t at = given.node; at != NO_ID; at = nodes[at].caller)
        depth++;
    sample.location_id = NEW_ARRAY(encoder, uint64_t, depth);
    for (uint32_t at = given.node; at != NO_ID; at = nodes[at].caller)
        sample.location_id[sample.n_location_id++] = nodes[at].location_id;

    const struct label_set *set = &tree->label_sets.items[given.label_set];
    sample.label = NEW_ARRAY(encoder, Pprof__Label *, set->count + 1);
    for (size_t i = 0; i < set->count; i++)
        add_label(encoder, set->labels[i], &sample);
    add_label(encoder, (struct label){LABEL_STATE, run_state_name(given.state)}, &sample);
    encoder->message.sample[encoder->message.n_sample++] = KEEP(encoder, sample);
}

static void add_stacks(struct encoder *encoder)
{
    const struct encoded_node *nodes = encoder_add_code(encoder);
    encoder->message.sample = NEW_ARRAY(encoder, Pprof__Sample *, encoder->tree->samples.count);
    for (size_t i = 0; i < encoder->tree->samples.count; i++)
        add_sample(encoder, i, nodes);
}

static void add_string_table(struct encoder *encoder)
{
    Pprof__Profile *message = &encoder->message;
    message->string_table = NEW_ARRAY(encoder, ProtobufCBinaryData, encoder->strings.strings.count);
    vector_each (text, &encoder->strings.strings)
        message->string_table[message->n_string_table++] =
            (ProtobufCBinaryData){text->size, (uint8_t *)text->data};
}

static void encode_tree(const struct profile *tree, const struct pprof_options *options,
                        struct buffer *bytes)
{
    struct encoder encoder = {.tree = tree, .message = PPROF__PROFILE__INIT};
    encoder_string(&encoder, STR(""));
    add_header(&encoder, options);
    add_comments(&encoder);
    add_stacks(&encoder);
    if (options->with_time_log)
        encoder_add_time_log(&encoder);
    add_string_table(&encoder);

    char *room = buffer_reserve(bytes, pprof__profile__get_packed_size(&encoder.message));
    bytes->size += pprof__profile__pack(&encoder.message, (uint8_t *)room);
    string_table_deinit(&encoder.strings);
    buffer_deinit(&encoder.scratch);
    arena_deinit(&encoder.arena);
}

struct error *pprof_encode(const struct profile *profile, const struct pprof_options *options,
                           struct buffer *bytes)
{
    if (profile->shape == PROFILE_TREE &&
        !deep_stacks_are_too_large(profile, MAX_WRITTEN_PPROF_FRAMES)) {
        encode_tree(profile, options, bytes);
        return NULL;
    }
    struct profile tree;
    struct error *error = profile_to_tree(profile, &tree);
    if (!error) {
        deep_stacks_shorten(&tree, MAX_WRITTEN_PPROF_FRAMES);
        encode_tree(&tree, options, bytes);
    }
    profile_deinit(&tree);
    return error;
}
