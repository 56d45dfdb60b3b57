#include "store/pprof.h"

#include "store/encoding.h"

/* Field numbers from pprof's profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME = 9,
    PROFILE_DURATION = 10,
    PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2 };
enum { LOCATION_ID = 1, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4, FUNCTION_START_LINE = 5 };

struct writer {
    const struct profile *profile;
    struct buffer file, message, part, text;
    uint64_t strings;
    /* How many anonymous functions have had each label. */
    HashTable labels;
    /* The ticks of all samples so far. Rounding these sums to microseconds, rather than each
     * sample, keeps the total right. */
    int64_t wall_so_far, cpu_so_far;
};

static void put_varint(struct buffer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_append_byte(out, (char)(value | 0x80));
    buffer_append_byte(out, (char)value);
}

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Appends `content` to `out` as a field, and empties `content`. */
static void put_nested(struct buffer *out, unsigned field, struct buffer *content)
{
    put_varint(out, field << 3 | 2);
    put_varint(out, content->length);
    if (content->length > 0)
        buffer_append(out, content->bytes, content->length);
    content->length = 0;
}

static uint64_t put_string(struct writer *writer, const char *bytes, size_t length)
{
    encode_utf8(&writer->text, bytes, length);
    put_nested(&writer->file, PROFILE_STRING, &writer->text);
    return writer->strings++;
}

static uint64_t put_type(struct writer *writer, const char *name, const char *unit)
{
    uint64_t name_index = put_string(writer, name, strlen(name));
    put_number(&writer->message, TYPE_NAME, name_index);
    put_number(&writer->message, TYPE_UNIT, put_string(writer, unit, strlen(unit)));
    put_nested(&writer->file, PROFILE_SAMPLE_TYPE, &writer->message);
    return name_index;
}

static void put_header(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    put_string(writer, "", 0);
    put_number(&writer->file, PROFILE_DEFAULT_TYPE, put_type(writer, "wt", "microseconds"));
    put_type(writer, "ct", "count");
    if (profile->flags & FLAG_CPU)
        put_type(writer, "cpu", "microseconds");
    if (profile->flags & FLAG_MEMORY) {
        put_type(writer, "mu", "bytes");
        put_type(writer, "pmu", "bytes");
    }
    put_number(&writer->file, PROFILE_TIME, profile->start_ns);
    put_number(&writer->file, PROFILE_DURATION, profile->duration_ns);
}

/* Viewers merge functions by name, so `{closure}` becomes `{closure} dir/file.php:12`, and the
 * second closure on that line `{closure} dir/file.php:12 (2)`. */
static uint64_t put_label(struct writer *writer, const struct function *function)
{
    struct buffer *label = &writer->part;
    buffer_append_string(label, function->name);
    if (function->anonymous) {
        buffer_append_byte(label, ' ');
        buffer_append_text(label, name_short_path(ZSTR_VAL(function->file)));
        buffer_append_byte(label, ':');
        buffer_append_integer(label, function->line);
        name_sanitize(label);

        const zval *before = zend_hash_str_find(&writer->labels, label->bytes, label->length);
        zval uses;
        ZVAL_LONG(&uses, before ? Z_LVAL_P(before) + 1 : 1);
        zend_hash_str_update(&writer->labels, label->bytes, label->length, &uses);
        if (Z_LVAL(uses) > 1) {
            buffer_append_text(label, " (");
            buffer_append_integer(label, Z_LVAL(uses));
            buffer_append_byte(label, ')');
        }
    }
    uint64_t index = put_string(writer, label->bytes, label->length);
    label->length = 0;
    return index;
}

/* Each function has one location, with the same id. */
static void put_function(struct writer *writer, uint32_t id)
{
    const struct function *function = &writer->profile->functions.items[id];
    struct buffer *message = &writer->message;
    put_number(message, FUNCTION_ID, id);
    put_number(message, FUNCTION_NAME, put_label(writer, function));
    if (function->file) {
        put_number(message, FUNCTION_FILE,
                   put_string(writer, ZSTR_VAL(function->file), ZSTR_LEN(function->file)));
        put_number(message, FUNCTION_START_LINE, function->line);
    }
    put_nested(&writer->file, PROFILE_FUNCTION, message);

    put_number(&writer->part, LINE_FUNCTION, id);
    put_number(&writer->part, LINE_NUMBER, function->line);
    put_number(message, LOCATION_ID, id);
    put_nested(message, LOCATION_LINE, &writer->part);
    put_nested(&writer->file, PROFILE_LOCATION, message);
}

static void put_functions(struct writer *writer, const struct edge **paths)
{
    const struct profile *profile = writer->profile;
    bool *done = pecalloc(profile->functions.count, sizeof *done, true);
    for (size_t i = 0; i < profile->paths.count; i++) {
        uint32_t id = (uint32_t)paths[i]->callee;
        if (!done[id])
            put_function(writer, id);
        done[id] = true;
    }
    pefree(done, true);
}

static void put_time(struct writer *writer, int64_t ticks, int64_t *so_far)
{
    int64_t before = profile_microseconds(writer->profile, *so_far);
    *so_far += ticks;
    put_varint(&writer->part, profile_microseconds(writer->profile, *so_far) - before);
}

static void put_sample(struct writer *writer, const struct edge *path, const struct metrics *self)
{
    for (const struct edge *frame = path; frame; frame = path_parent(frame))
        put_varint(&writer->part, frame->callee);
    put_nested(&writer->message, SAMPLE_LOCATIONS, &writer->part);

    put_time(writer, self->wall, &writer->wall_so_far);
    put_varint(&writer->part, path->calls);
    if (writer->profile->flags & FLAG_CPU)
        put_time(writer, self->cpu, &writer->cpu_so_far);
    if (writer->profile->flags & FLAG_MEMORY) {
        put_varint(&writer->part, self->memory);
        put_varint(&writer->part, self->peak);
    }
    put_nested(&writer->message, SAMPLE_VALUES, &writer->part);
    put_nested(&writer->file, PROFILE_SAMPLE, &writer->message);
}

static void put_samples(struct writer *writer, const struct edge **paths, size_t max_size)
{
    size_t count = writer->profile->paths.count;
    struct metrics *self = pecalloc(count, sizeof *self, true);
    for (size_t i = 0; i < count; i++) {
        metrics_add(&self[i], &paths[i]->total, 1);
        if (path_parent(paths[i]))
            metrics_add(&self[path_parent(paths[i])->rank - 1], &paths[i]->total, -1);
    }
    for (size_t i = 0; i < count && writer->file.length <= max_size; i++)
        put_sample(writer, paths[i], &self[i]);
    pefree(self, true);
}

bool pprof_encode(const struct profile *profile, size_t max_size, struct buffer *out)
{
    struct writer writer = {.profile = profile};
    zend_hash_init(&writer.labels, 0, NULL, NULL, true);
    const struct edge **paths = edge_table_ranked(&profile->paths);
    put_header(&writer);
    put_functions(&writer, paths);
    put_samples(&writer, paths, max_size);
    bool fits = writer.file.length <= max_size;
    if (fits)
        encode_gzip(out, writer.file.bytes, writer.file.length);

    pefree(paths, true);
    zend_hash_destroy(&writer.labels);
    buffer_deinit(&writer.file);
    buffer_deinit(&writer.message);
    buffer_deinit(&writer.part);
    buffer_deinit(&writer.text);
    return fits;
}
