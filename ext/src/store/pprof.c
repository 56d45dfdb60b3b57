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
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_NUMBER = 3, LABEL_UNIT = 4 };
enum { LOCATION_ID = 1, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4, FUNCTION_START_LINE = 5 };

/* Before compression. */
enum { MAX_FILE_SIZE = 1 << 30 };

struct writer {
    const struct profile *profile;
    struct buffer file, message, part, text;
    uint64_t strings;
    /* The function that is written for a main() whose line is not known. */
    uint32_t root;
    /* The id of each path's location, by the path's rank. */
    uint32_t *location_ids;
    /* How many anonymous functions have had each label. */
    HashTable labels;
    /* The ticks of all samples so far. Rounding these sums to microseconds, rather than each
     * sample, keeps the total right. */
    int64_t wall_so_far, cpu_so_far;
};

static void put_number(struct buffer *out, unsigned field, uint64_t value)
{
    encode_varint(out, field << 3);
    encode_varint(out, value);
}

/* Appends `content` to `out` as a field, and empties `content`. */
static void put_nested(struct buffer *out, unsigned field, struct buffer *content)
{
    encode_varint(out, field << 3 | 2);
    encode_varint(out, content->length);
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

static uint64_t put_text(struct writer *writer, const char *text)
{
    return put_string(writer, text, strlen(text));
}

static uint64_t put_type_as(struct writer *writer, unsigned field, const char *name,
                            const char *unit)
{
    uint64_t name_index = put_text(writer, name);
    put_number(&writer->message, TYPE_NAME, name_index);
    put_number(&writer->message, TYPE_UNIT, put_text(writer, unit));
    put_nested(&writer->file, field, &writer->message);
    return name_index;
}

static uint64_t put_type(struct writer *writer, const char *name, const char *unit)
{
    return put_type_as(writer, PROFILE_SAMPLE_TYPE, name, unit);
}

static void put_types(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    if (profile->has_allocations) {
        put_number(&writer->file, PROFILE_DEFAULT_TYPE, put_type(writer, "live", "bytes"));
        put_type(writer, "allocated", "bytes");
        return;
    }
    put_number(&writer->file, PROFILE_DEFAULT_TYPE, put_type(writer, "wt", "microseconds"));
    put_type(writer, profile->interval_ns ? "samples" : "ct", "count");
    if (profile->interval_ns) {
        put_type_as(writer, PROFILE_PERIOD_TYPE, "wall", "nanoseconds");
        put_number(&writer->file, PROFILE_PERIOD, profile->interval_ns);
    }
    if (profile->flags & FLAG_CPU)
        put_type(writer, "cpu", "microseconds");
    if (profile->flags & FLAG_MEMORY) {
        put_type(writer, "mu", "bytes");
        put_type(writer, "pmu", "bytes");
    }
}

static void put_header(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    put_string(writer, "", 0);
    put_types(writer);
    put_number(&writer->file, PROFILE_TIME, profile->start_ns);
    put_number(&writer->file, PROFILE_DURATION, profile->duration_ns);
}

static uint64_t put_label(struct writer *writer, const struct function *function)
{
    struct buffer *label = &writer->part;
    encode_label(label, function, &writer->labels);
    uint64_t index = put_string(writer, label->bytes, label->length);
    label->length = 0;
    return index;
}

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
}

/* Samples from before and after the script belong to the same main() as those within it. */
static uint32_t find_root(const struct function_table *functions)
{
    for (uint32_t id = FUNCTION_ROOT + 1; id < functions->count; id++) {
        if (functions->items[id].name_id == FUNCTION_ROOT)
            return id;
    }
    return FUNCTION_ROOT;
}

static uint32_t function_at(const struct writer *writer, uint64_t location)
{
    uint32_t function = location_function(location);
    return function == FUNCTION_ROOT ? writer->root : function;
}

static void put_location(struct writer *writer, uint32_t id, uint64_t location)
{
    uint32_t function = location_function(location), line = location_line(location);
    put_number(&writer->part, LINE_FUNCTION, function_at(writer, location));
    if (!line && !writer->profile->has_allocations)
        line = writer->profile->functions.items[function].line;
    put_number(&writer->part, LINE_NUMBER, line);
    put_number(&writer->message, LOCATION_ID, id);
    put_nested(&writer->message, LOCATION_LINE, &writer->part);
    put_nested(&writer->file, PROFILE_LOCATION, &writer->message);
}

static void put_functions_and_locations(struct writer *writer, const struct edge **paths)
{
    const struct profile *profile = writer->profile;
    bool *is_written = pecalloc(profile->functions.count, sizeof *is_written, true);
    /* Used as a set, in which a location's rank is its id. */
    struct edge_table locations;
    edge_table_init(&locations, profile->functions.count);
    for (size_t i = 0; i < profile->paths.count; i++) {
        uint32_t function = function_at(writer, paths[i]->callee);
        if (!is_written[function])
            put_function(writer, function);
        is_written[function] = true;

        struct edge *location = edge_get(&locations, 0, paths[i]->callee);
        if (!location->rank) {
            edge_assign_rank(&locations, location);
            put_location(writer, (uint32_t)location->rank, location->callee);
        }
        writer->location_ids[paths[i]->rank] = (uint32_t)location->rank;
    }
    edge_table_deinit(&locations);
    pefree(is_written, true);
}

static void put_stack(struct writer *writer, const struct edge *path)
{
    for (; path; path = path_parent(path))
        encode_varint(&writer->part, writer->location_ids[path->rank]);
    put_nested(&writer->message, SAMPLE_LOCATIONS, &writer->part);
}

static void put_time(struct writer *writer, int64_t ticks, int64_t *so_far)
{
    int64_t before = profile_microseconds(writer->profile, *so_far);
    *so_far += ticks;
    encode_varint(&writer->part, profile_microseconds(writer->profile, *so_far) - before);
}

static void put_traced_path(struct writer *writer, const struct edge *path,
                            const struct metrics *self)
{
    put_stack(writer, path);
    put_time(writer, self->wall, &writer->wall_so_far);
    encode_varint(&writer->part, path->calls);
    if (writer->profile->flags & FLAG_CPU)
        put_time(writer, self->cpu, &writer->cpu_so_far);
    if (writer->profile->flags & FLAG_MEMORY) {
        encode_varint(&writer->part, self->memory);
        encode_varint(&writer->part, self->peak);
    }
    put_nested(&writer->message, SAMPLE_VALUES, &writer->part);
    put_nested(&writer->file, PROFILE_SAMPLE, &writer->message);
}

static void put_traced_paths(struct writer *writer, const struct edge **paths)
{
    size_t count = writer->profile->paths.count;
    struct metrics *self = pecalloc(count, sizeof *self, true);
    for (size_t i = 0; i < count; i++) {
        metrics_add(&self[i], &paths[i]->total, 1);
        if (path_parent(paths[i]))
            metrics_add(&self[path_parent(paths[i])->rank - 1], &paths[i]->total, -1);
    }
    for (size_t i = 0; i < count && writer->file.length <= MAX_FILE_SIZE; i++)
        put_traced_path(writer, paths[i], &self[i]);
    pefree(self, true);
}

static void put_timeline(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    uint64_t key = put_text(writer, "time"), unit = put_text(writer, "nanoseconds");
    size_t count;
    const struct repeated_sample *timeline = profile_timeline(profile, &count);
    int64_t time_ns = profile->first_sample_ns;
    for (size_t i = 0; i < count && writer->file.length <= MAX_FILE_SIZE; i++) {
        int64_t length_ns = timeline[i].count * profile->interval_ns;
        put_stack(writer, timeline[i].path);
        encode_varint(&writer->part, length_ns / NS_PER_US);
        encode_varint(&writer->part, timeline[i].count);
        put_nested(&writer->message, SAMPLE_VALUES, &writer->part);
        put_number(&writer->part, LABEL_KEY, key);
        put_number(&writer->part, LABEL_NUMBER, time_ns);
        put_number(&writer->part, LABEL_UNIT, unit);
        put_nested(&writer->message, SAMPLE_LABEL, &writer->part);
        put_nested(&writer->file, PROFILE_SAMPLE, &writer->message);
        time_ns += length_ns;
    }
}

static void put_allocations(struct writer *writer, const struct edge **paths)
{
    for (size_t i = 0; i < writer->profile->paths.count; i++) {
        if (!paths[i]->bytes.live && !paths[i]->bytes.allocated)
            continue;
        put_stack(writer, paths[i]);
        encode_varint(&writer->part, paths[i]->bytes.live);
        encode_varint(&writer->part, paths[i]->bytes.allocated);
        put_nested(&writer->message, SAMPLE_VALUES, &writer->part);
        put_nested(&writer->file, PROFILE_SAMPLE, &writer->message);
    }
}

bool pprof_encode(const struct profile *profile, size_t max_size, struct buffer *out)
{
    struct writer writer = {.profile = profile, .root = find_root(&profile->functions)};
    writer.location_ids = safe_pemalloc(profile->paths.count + 1, sizeof(uint32_t), 0, true);
    zend_hash_init(&writer.labels, 0, NULL, NULL, true);
    const struct edge **paths = edge_table_ranked(&profile->paths);
    put_header(&writer);
    put_functions_and_locations(&writer, paths);
    if (profile->has_allocations)
        put_allocations(&writer, paths);
    else if (profile->interval_ns)
        put_timeline(&writer);
    else
        put_traced_paths(&writer, paths);
    size_t start = out->length;
    if (writer.file.length <= MAX_FILE_SIZE)
        encode_gzip(out, writer.file.bytes, writer.file.length);
    bool fits = out->length > start && out->length - start <= max_size;
    if (!fits)
        out->length = start;

    pefree(writer.location_ids, true);
    zend_hash_destroy(&writer.labels);
    buffer_deinit(&writer.file);
    buffer_deinit(&writer.message);
    buffer_deinit(&writer.part);
    buffer_deinit(&writer.text);
    return fits;
}
