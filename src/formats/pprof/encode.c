#include <inttypes.h>

#include "base/text.h"
#include "formats/pprof/comments.h"
#include "formats/pprof/encode.h"
#include "profile/metric.h"
#include "profile/shape.h"
#include "src/formats/pprof/pprof.pb-c.h"

enum { ONLY_MAPPING = 1 };

struct encoder {
    const struct profile *tree;
    Pprof__Profile message;
    struct string_table strings;
    struct buffer scratch;
    struct arena arena; /* holds all that the message points to */
};

#define NEW_ARRAY(encoder, type, count) \
    ((type *)arena_alloc(&(encoder)->arena, (count) * sizeof(type)))
#define KEEP(encoder, message) arena_copy(&(encoder)->arena, &(message), sizeof(message))

static int64_t string_index(struct encoder *encoder, struct str text)
{
    encoder->scratch.size = 0;
    text_append_utf8(&encoder->scratch, text);
    return string_table_intern(&encoder->strings, buffer_str(&encoder->scratch));
}

static Pprof__ValueType *value_type(struct encoder *encoder, struct metric metric)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = string_index(encoder, metric.name);
    type.unit = string_index(encoder, str_of(unit_name(metric.unit)));
    return KEEP(encoder, type);
}

static void add_header(struct encoder *encoder, const struct pprof_options *options)
{
    const struct profile *tree = encoder->tree;
    Pprof__Profile *message = &encoder->message;
    message->sample_type = NEW_ARRAY(encoder, Pprof__ValueType *, tree->metric_count);
    for (size_t i = 0; i < tree->metric_count; i++)
        message->sample_type[message->n_sample_type++] = value_type(encoder, tree->metrics[i]);
    message->default_sample_type = string_index(
        encoder, options->default_metric.size ? options->default_metric : tree->metrics[0].name);

    bool on_cpu = str_equal(profile_fact(tree, STR("mode")), STR("cpu"));
    struct metric period_type = options->period_type;
    if (period_type.name.size == 0)
        period_type = (struct metric){on_cpu ? STR("cpu") : STR("wall"), UNIT_NANOSECONDS};
    message->period_type = value_type(encoder, period_type);
    message->period = period_type.unit == UNIT_NANOSECONDS ? tree->period_ns : 1;
    message->time_nanos = tree->start_ns;
    message->duration_nanos = tree->duration_ns;

    /* This mapping tells pprof that there is nothing left to symbolize. */
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = ONLY_MAPPING;
    mapping.has_functions = true;
    message->mapping = NEW_ARRAY(encoder, Pprof__Mapping *, 1);
    message->mapping[message->n_mapping++] = KEEP(encoder, mapping);
}

static void add_comment(struct encoder *encoder, struct str kind, struct str key, struct str text)
{
    struct buffer comment = {0};
    buffer_append(&comment, kind);
    buffer_append(&comment, key);
    buffer_append(&comment, key.size ? STR("=") : STR(""));
    buffer_append(&comment, text);
    encoder->message.comment[encoder->message.n_comment++] =
        string_index(encoder, buffer_str(&comment));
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

/* Each function has one location, and both have its index plus one as their id. */
static void add_function(struct encoder *encoder, const struct function *known)
{
    Pprof__Profile *message = &encoder->message;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = message->n_function + 1;
    function.name = string_index(encoder, known->name);
    function.filename = string_index(encoder, known->file);
    function.start_line = known->line;
    message->function[message->n_function++] = KEEP(encoder, function);

    Pprof__Line line = PPROF__LINE__INIT;
    line.function_id = function.id;
    line.line = known->line;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = function.id;
    location.mapping_id = ONLY_MAPPING;
    location.line = NEW_ARRAY(encoder, Pprof__Line *, 1);
    location.line[location.n_line++] = KEEP(encoder, line);
    message->location[message->n_location++] = KEEP(encoder, location);
}

static void add_sample(struct encoder *encoder, size_t index, function_chain *chain)
{
    const struct profile *tree = encoder->tree;
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.value = (int64_t *)profile_values(tree, index);
    sample.n_value = tree->metric_count;

    profile_chain(tree, tree->samples.items[index].node, chain);
    sample.location_id = NEW_ARRAY(encoder, uint64_t, chain->count);
    for (size_t i = chain->count; i-- > 0;)
        sample.location_id[sample.n_location_id++] = chain->items[i] + 1;

    const struct label_set *set = &tree->label_sets.items[tree->samples.items[index].label_set];
    sample.label = NEW_ARRAY(encoder, Pprof__Label *, set->count);
    for (size_t i = 0; i < set->count; i++) {
        Pprof__Label label = PPROF__LABEL__INIT;
        label.key = string_index(encoder, set->labels[i].key);
        label.str = string_index(encoder, set->labels[i].value);
        /* An empty value would be read as the number 0. */
        if (label.str)
            sample.label[sample.n_label++] = KEEP(encoder, label);
    }
    encoder->message.sample[encoder->message.n_sample++] = KEEP(encoder, sample);
}

static void add_stacks(struct encoder *encoder)
{
    const struct profile *tree = encoder->tree;
    Pprof__Profile *message = &encoder->message;
    message->function = NEW_ARRAY(encoder, Pprof__Function *, tree->functions.count);
    message->location = NEW_ARRAY(encoder, Pprof__Location *, tree->functions.count);
    vector_each (function, &tree->functions)
        add_function(encoder, function);

    function_chain chain = {0};
    message->sample = NEW_ARRAY(encoder, Pprof__Sample *, tree->samples.count);
    for (size_t i = 0; i < tree->samples.count; i++)
        add_sample(encoder, i, &chain);
    vector_deinit(&chain);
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
    string_index(&encoder, STR(""));
    add_header(&encoder, options);
    add_comments(&encoder);
    add_stacks(&encoder);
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
    if (profile->shape == PROFILE_TREE) {
        encode_tree(profile, options, bytes);
        return NULL;
    }
    struct profile tree;
    struct error *error = profile_to_tree(profile, &tree);
    if (!error)
        encode_tree(&tree, options, bytes);
    profile_deinit(&tree);
    return error;
}
