/* The extension's trace with a timeline, which ext/src/store/calls.h describes. */
#include "base/clock.h"
#include "base/cursor.h"
#include "formats/io/input_file.h"
#include "formats/io/limits.h"
#include "formats/xhprof/meta.h"

#define MAGIC STR("xhprof calls 1\n")

enum { HAS_CPU = 2, HAS_MEMORY = 4, MOST_COLUMNS = 5 };

struct call_path {
    uint32_t node, sample, depth;
    int64_t self[MOST_COLUMNS]; /* by metric, with times in nanoseconds */
};

struct timed_call {
    int64_t start_ns, end_ns, memory_at_start, memory_at_end;
    uint32_t sample, order;
};

struct reader {
    struct cursor cursor; /* `overrun` also stands for a number that is out of range */
    struct profile profile;
    uint32_t thread;
    VECTOR(uint32_t) functions;
    VECTOR(struct call_path) paths;
    VECTOR(struct timed_call) calls;

    /* While calls are made into runs: those under way, how far the log has come, and how many of
     * the open calls began since its last run. */
    VECTOR(struct timed_call) open;
    int64_t now_ns;
    uint32_t entered;
};

static uint64_t read_varint(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_read(&reader->cursor, uint8_t);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    reader->cursor.overrun = true;
    return 0;
}

static int64_t read_between(struct reader *reader, int64_t lowest, int64_t highest)
{
    int64_t value = (int64_t)read_varint(reader);
    if (value >= lowest && value <= highest)
        return value;
    reader->cursor.overrun = true;
    return lowest;
}

static int64_t read_time(struct reader *reader)
{
    return read_between(reader, 0, TIME_LOG_LATEST_NS);
}

static struct str read_text(struct reader *reader)
{
    return cursor_bytes(&reader->cursor, read_varint(reader));
}

static void note_full(struct profile *profile, int64_t threshold_ns)
{
    char *note = xasprintf("the timeline reached its limit, and keeps only calls of %.3f ms or "
                           "more; the totals count every call",
                           (double)threshold_ns / NS_PER_MS);
    profile_add_note(profile, str_of(note));
    free(note);
}

static void read_header(struct reader *reader)
{
    struct profile *profile = &reader->profile;
    cursor_bytes(&reader->cursor, MAGIC.size);
    uint64_t flags = read_varint(reader);
    profile_add_metric(profile, METRIC_WALL_TIME, UNIT_MICROSECONDS);
    profile_add_metric(profile, METRIC_CALLS, UNIT_COUNT);
    if (flags & HAS_CPU)
        profile_add_metric(profile, STR("cpu"), UNIT_MICROSECONDS);
    if (flags & HAS_MEMORY) {
        profile_add_metric(profile, STR("mu"), UNIT_BYTES);
        profile_add_metric(profile, STR("pmu"), UNIT_BYTES);
    }
    profile->start_ns = read_between(reader, 0, INT64_MAX / 2);
    profile->duration_ns = read_time(reader);
    int32_t pid = (int32_t)read_between(reader, 0, INT32_MAX);
    reader->thread = time_log_thread(&profile->log, pid, pid, STR("php"));
    int64_t threshold_ns = read_time(reader);
    if (read_varint(reader))
        note_full(profile, threshold_ns);
}

static void read_functions(struct reader *reader)
{
    for (uint64_t left = read_varint(reader); left && !reader->cursor.overrun; left--) {
        struct function function = {.name = read_text(reader)};
        function.file = read_text(reader);
        function.line = (uint32_t)read_between(reader, 0, UINT32_MAX);
        reader->cursor.overrun |= function.name.size == 0;
        if (!reader->cursor.overrun)
            vector_push(&reader->functions, profile_add_function(&reader->profile, &function));
    }
}

static void read_path(struct reader *reader)
{
    struct profile *profile = &reader->profile;
    int64_t parent_number = read_between(reader, 0, (int64_t)reader->paths.count);
    int64_t function = read_between(reader, 0, (int64_t)reader->functions.count - 1);
    struct call_path *parent = parent_number ? &reader->paths.items[parent_number - 1] : NULL;
    struct call_path path = {.depth = parent ? parent->depth + 1 : 0};
    path.self[1] = read_between(reader, 0, INT64_MAX);
    for (size_t i = 0; i < profile->metric_count; i++) {
        if (profile->metrics[i].unit == UNIT_COUNT)
            continue;
        path.self[i] = read_between(reader, -TIME_LOG_LATEST_NS, TIME_LOG_LATEST_NS);
        if (parent && __builtin_sub_overflow(parent->self[i], path.self[i], &parent->self[i]))
            reader->cursor.overrun = true;
    }
    reader->cursor.overrun |= path.depth >= MAX_STACK_DEPTH;
    if (reader->cursor.overrun)
        return;
    path.node =
        profile_node(profile, parent ? parent->node : NO_ID, reader->functions.items[function]);
    path.sample = profile_sample_row(profile, (struct sample){.node = path.node});
    vector_push(&reader->paths, path);
}

/* What is lost in rounding one path's time to microseconds goes to the next, so the total holds. */
static void add_values(struct reader *reader)
{
    struct profile *profile = &reader->profile;
    int64_t carried[MOST_COLUMNS] = {0};
    vector_each (path, &reader->paths) {
        for (size_t i = 0; i < profile->metric_count; i++) {
            if (profile->metrics[i].unit != UNIT_MICROSECONDS)
                continue;
            int64_t time_ns = carried[i] + (path->self[i] > 0 ? path->self[i] : 0);
            path->self[i] = time_ns / NS_PER_US;
            carried[i] = time_ns % NS_PER_US;
        }
        reader->cursor.overrun |= !profile_add_to_row(profile, path->sample, path->self);
    }
}

static void read_call(struct reader *reader)
{
    int64_t path = read_between(reader, 1, (int64_t)reader->paths.count);
    struct timed_call call = {.end_ns = read_time(reader), .order = (uint32_t)reader->calls.count};
    call.start_ns = call.end_ns - read_between(reader, 0, call.end_ns);
    call.memory_at_start = read_between(reader, 0, INT64_MAX);
    call.memory_at_end = read_between(reader, 0, INT64_MAX);
    if (reader->cursor.overrun)
        return;
    call.sample = reader->paths.items[path - 1].sample;
    vector_push(&reader->calls, call);
}

/* Of two calls that start together, the one that ended later is the caller. */
static int compare_starts(const void *left, const void *right)
{
    const struct timed_call *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return a->order > b->order ? -1 : 1;
}

/* Gives the time up to `time_ns` to the innermost open call. */
static void advance(struct reader *reader, int64_t time_ns)
{
    if (time_ns <= reader->now_ns)
        return;
    if (reader->open.count)
        time_log_add(&reader->profile.log,
                     (struct time_run){
                         .start_ns = reader->now_ns,
                         .length_ns = time_ns - reader->now_ns,
                         .thread = reader->thread,
                         .sample = reader->open.items[reader->open.count - 1].sample,
                         .entered = reader->entered,
                     });
    reader->now_ns = time_ns;
    reader->entered = 0;
}

static void log_memory(struct reader *reader, int64_t bytes)
{
    struct time_log *log = &reader->profile.log;
    if (!log->memory.count || log->memory.items[log->memory.count - 1].bytes != bytes)
        time_log_add_memory(log, (struct time_memory){reader->now_ns, bytes, reader->thread});
}

static void end_calls_by(struct reader *reader, int64_t time_ns)
{
    for (; reader->open.count; reader->open.count--) {
        const struct timed_call *call = &reader->open.items[reader->open.count - 1];
        if (call->end_ns > time_ns)
            return;
        advance(reader, call->end_ns);
        reader->entered -= reader->entered > 0;
        log_memory(reader, call->memory_at_end);
    }
}

static void log_calls(struct reader *reader)
{
    vector_sort(&reader->calls, compare_starts);
    vector_each (call, &reader->calls) {
        end_calls_by(reader, call->start_ns);
        advance(reader, call->start_ns);
        log_memory(reader, call->memory_at_start);
        vector_push(&reader->open, *call);
        reader->entered++;
    }
    end_calls_by(reader, INT64_MAX);
}

static struct error *decode(struct reader *reader)
{
    read_header(reader);
    read_functions(reader);
    for (int64_t left = read_between(reader, 1, MAX_CHAINS); left && !reader->cursor.overrun;
         left--)
        read_path(reader);
    for (uint64_t left = read_varint(reader); left && !reader->cursor.overrun; left--)
        read_call(reader);
    if (!reader->cursor.overrun)
        add_values(reader);
    if (reader->cursor.overrun || reader->cursor.rest.size)
        return error_new("this timeline of calls is cut off or damaged");
    log_calls(reader);
    return NULL;
}

static struct error *read_calls(struct input_file *input, struct profile_sink *sink)
{
    struct reader reader = {.cursor.rest = input_file_rest(input)};
    profile_init(&reader.profile, PROFILE_TREE);
    struct error *error = decode(&reader);
    if (!error) {
        /* The calls' times count from the trace's own start, not from the request's. */
        int64_t start_ns = reader.profile.start_ns;
        json_t *meta = xhprof_meta_load(input, sink->warnings);
        xhprof_meta_apply(meta, &reader.profile);
        json_decref(meta);
        reader.profile.start_ns = start_ns;
        error = input_file_deliver(input, &reader.profile, sink);
    }
    profile_deinit(&reader.profile);
    vector_deinit(&reader.functions);
    vector_deinit(&reader.paths);
    vector_deinit(&reader.calls);
    vector_deinit(&reader.open);
    return error;
}

static bool recognise(struct str start)
{
    return str_starts_with(start, MAGIC);
}

const struct format calls_format = {
    .name = "calls",
    .suffixes = (const char *const[]){".calls", NULL},
    .recognise = recognise,
    .read = read_calls,
};
