#include "store/calls.h"

#include "store/encoding.h"

#include <unistd.h>

static uint64_t nanoseconds(const struct profile *profile, int64_t ticks)
{
    return (uint64_t)((double)MAX(ticks, 0) / profile->ticks_per_ns);
}

static void put_text(struct buffer *out, const char *bytes, size_t length)
{
    encode_varint(out, length);
    if (length > 0)
        buffer_append(out, bytes, length);
}

static void put_header(const struct profile *profile, struct buffer *out)
{
    const struct timeline *timeline = &profile->calls;
    buffer_append_text(out, "xhprof calls 1\n");
    encode_varint(out, profile->flags);
    encode_varint(out, profile->start_ns);
    encode_varint(out, profile->duration_ns);
    encode_varint(out, getpid());
    encode_varint(out, timeline->options.threshold_us * NS_PER_US << timeline->doublings);
    encode_varint(out, timeline->doublings > 0);
}

/* Returns the number in the file, plus one, of each function that is on a path. */
static uint32_t *put_functions(const struct profile *profile, const struct edge **paths,
                               struct buffer *out)
{
    uint32_t *numbers = pecalloc(profile->functions.count, sizeof *numbers, true), count = 0;
    struct buffer list = {0}, label = {0};
    HashTable labels;
    zend_hash_init(&labels, 0, NULL, NULL, true);
    for (size_t i = 0; i < profile->paths.count; i++) {
        uint32_t id = location_function(paths[i]->callee);
        if (numbers[id])
            continue;
        numbers[id] = ++count;
        const struct function *function = &profile->functions.items[id];
        label.length = 0;
        encode_label(&label, function, &labels);
        put_text(&list, label.bytes, label.length);
        const zend_string *file = function->file ? function->file : ZSTR_EMPTY_ALLOC();
        put_text(&list, ZSTR_VAL(file), ZSTR_LEN(file));
        encode_varint(&list, function->line);
    }
    encode_varint(out, count);
    if (list.bytes)
        buffer_append(out, list.bytes, list.length);
    zend_hash_destroy(&labels);
    buffer_deinit(&label);
    buffer_deinit(&list);
    return numbers;
}

static void put_paths(const struct profile *profile, struct buffer *out)
{
    const struct edge **paths = edge_table_ranked(&profile->paths);
    uint32_t *numbers = put_functions(profile, paths, out);
    encode_varint(out, profile->paths.count);
    for (size_t i = 0; i < profile->paths.count; i++) {
        const struct edge *path = paths[i];
        encode_varint(out, path_parent(path) ? path_parent(path)->rank : 0);
        encode_varint(out, numbers[location_function(path->callee)] - 1);
        encode_varint(out, path->calls);
        encode_varint(out, nanoseconds(profile, path->total.wall));
        if (profile->flags & FLAG_CPU)
            encode_varint(out, nanoseconds(profile, path->total.cpu));
        if (profile->flags & FLAG_MEMORY) {
            encode_varint(out, path->total.memory);
            encode_varint(out, path->total.peak);
        }
    }
    pefree(numbers, true);
}

static void put_calls(const struct profile *profile, struct buffer *out)
{
    size_t count;
    const struct kept_call *calls = timeline_calls(&profile->calls, &count);
    encode_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t start = nanoseconds(profile, calls[i].start - profile->start_ticks);
        uint64_t end = nanoseconds(profile, calls[i].end - profile->start_ticks);
        encode_varint(out, calls[i].path->rank);
        encode_varint(out, end);
        encode_varint(out, end - MIN(start, end));
        encode_varint(out, calls[i].heap_at_start);
        encode_varint(out, calls[i].heap_at_end);
    }
}

void calls_encode(const struct profile *profile, struct buffer *out)
{
    put_header(profile, out);
    put_paths(profile, out);
    put_calls(profile, out);
}
