#include "formats/xhprof/meta.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "formats/io/directory.h"
#include "formats/io/json_value.h"
#include "formats/io/limits.h"
#include "formats/io/parse.h"
#include "profile/runs.h"

static struct str either(struct str first, struct str second)
{
    return first.size ? first : second;
}

static void set_fact(struct profile *profile, struct str key, struct str value)
{
    if (value.size)
        profile_set_fact(profile, key, value);
}

static double member_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    double number;
    return parse_real(json_text(value), &number) ? number : json_number_value(value);
}

static void set_time(double microseconds, int64_t *nanoseconds)
{
    if (microseconds > 0 && microseconds < 0x1p53)
        *nanoseconds = (int64_t)(microseconds + 0.5) * NS_PER_US;
}

/* Databases give numbers as strings, or as reals. */
static void set_count(struct profile *profile, const json_t *meta, struct str key)
{
    const json_t *value = json_object_getn(meta, key.data, key.size);
    double count = json_number_value(value);
    char text[24];
    if ((json_is_number(value) || parse_real(json_text(value), &count)) && count >= 0 &&
        count < 0x1p53) {
        snprintf(text, sizeof text, "%" PRId64, (int64_t)count);
        profile_set_fact(profile, key, str_of(text));
    }
}

/* The program chooses these keys, and must not pass one off as a fact that we act on. */
static void apply_labels(json_t *labels, struct profile *profile)
{
    enum { MOST_LABELS = 256 };
    void *at = json_object_iter(labels);
    for (int i = 0; at && i < MOST_LABELS; i++, at = json_object_iter_next(labels, at)) {
        struct str key = {json_object_iter_key(at), json_object_iter_key_len(at)};
        bool is_ours =
            str_is_one_of(key, "mode rounds measured peak_memory fatal signal out_of_memory");
        if (key.size && !is_ours)
            set_fact(profile, key, json_text(json_object_iter_value(at)));
    }
}

static void apply_outcome(const json_t *meta, struct profile *profile)
{
    set_count(profile, meta, STR("pid"));
    set_count(profile, meta, FACT_STATUS);
    set_count(profile, meta, FACT_SIGNAL);
    set_count(profile, meta, FACT_PEAK_MEMORY);
    if (json_is_true(json_object_get(meta, "fatal")))
        set_fact(profile, FACT_FATAL, STR("true"));
    if (json_is_true(json_object_get(meta, "out_of_memory")))
        set_fact(profile, FACT_OUT_OF_MEMORY, STR("true"));

    const json_t *keys = json_object_get(meta, "query_keys");
    struct buffer joined = {0};
    for (size_t i = 0; i < json_array_size(keys); i++) {
        buffer_append(&joined, joined.size ? STR("&") : STR(""));
        buffer_append(&joined, json_text(json_array_get(keys, i)));
    }
    set_fact(profile, FACT_QUERY_KEYS, buffer_str(&joined));
    buffer_deinit(&joined);
}

void xhprof_meta_apply(const json_t *meta, struct profile *profile)
{
    apply_labels(json_object_get(meta, "labels"), profile);
    apply_outcome(meta, profile);

    static const struct {
        const char *fact, *server_variable;
    } facts[] = {
        {"method", "REQUEST_METHOD"}, {"host", "HTTP_HOST"}, {"script", "SCRIPT_FILENAME"}};
    const json_t *server = json_object_get(meta, "SERVER");
    for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
        set_fact(profile, str_of(facts[i].fact),
                 either(json_member_text(meta, facts[i].fact),
                        json_member_text(server, facts[i].server_variable)));

    /* Drop the query string: it may hold secrets, and it would stop runs of the same page from
     * being grouped. */
    struct str url = either(json_member_text(meta, "url"), json_member_text(server, "REQUEST_URI"));
    set_fact(profile, STR("path"), either(json_member_text(meta, "path"), str_next(&url, '?')));

    const json_t *stamp = json_object_get(meta, "request_ts_micro");
    set_time(member_number(server, "REQUEST_TIME_FLOAT") * 1e6, &profile->start_ns);
    set_time(member_number(stamp, "sec") * 1e6 + member_number(stamp, "usec"), &profile->start_ns);
    set_time(member_number(meta, "time") * 1e6, &profile->start_ns);
    set_time(member_number(meta, "duration_us"), &profile->duration_ns);
}

json_t *xhprof_meta_load(const struct input_file *input, struct warnings *warnings)
{
    if (!input->is_named_file)
        return NULL;
    char *path = xasprintf("%s" META_SUFFIX, input->name);
    struct buffer contents = {0};
    json_t *meta = NULL;
    int code = file_read(path, MIB, &contents);
    if (code == 0) {
        json_error_t failure;
        struct str text = buffer_str(&contents);
        str_consume(&text, STR("\xef\xbb\xbf")); /* the byte order mark that some editors add */
        meta = json_loadb(text.data, text.size, JSON_ALLOW_NUL, &failure);
        if (!meta)
            warnings_add(warnings, "ignored %s: bad JSON at byte %d", path, failure.position);
        else if (!json_is_object(meta))
            warnings_add(warnings, "ignored %s: it is not a JSON object", path);
    } else if (code != ENOENT && code != ENAMETOOLONG) {
        warnings_add(warnings, "ignored %s: %s", path, strerror(code));
    }
    buffer_deinit(&contents);
    free(path);
    return meta;
}

static int64_t stated_period_ns(const json_t *meta)
{
    int64_t period_ns = 0;
    set_time(member_number(meta, "sampling_interval_us"), &period_ns);
    return period_ns;
}

/* The name tells even where the ".meta" file was left behind. */
bool xhprof_meta_says_sampled(const json_t *meta, const struct input_file *input)
{
    return stated_period_ns(meta) ||
           str_contains(str_basename(str_of(input->name)), STR("-sampled.xhprof"));
}

/* In a sampled run, each pair's time is its count times the period. Returns 0 for any other. */
static int64_t evident_period_ns(const struct profile *graph, int calls, int wall)
{
    int64_t period_us = 0;
    for (size_t row = 0; row < graph->edges.count; row++) {
        const int64_t *values = profile_values(graph, row);
        if (graph->edges.items[row].caller == NO_ID)
            continue;
        if (values[calls] <= 0 || values[wall] <= 0 || values[wall] % values[calls] != 0 ||
            (period_us && values[wall] / values[calls] != period_us))
            return 0;
        period_us = values[wall] / values[calls];
    }
    return period_us < INT64_MAX / NS_PER_US ? period_us * NS_PER_US : 0;
}

/* The extension gives main() one call and the run's whole duration, so its samples are worked out
 * from that. */
static void count_samples_of_root(struct profile *graph, int samples, int wall)
{
    uint32_t root = profile_find_function(graph, STR("main()"));
    uint32_t root_row = profile_find_edge(graph, (struct edge){NO_ID, root});
    if (root == NO_ID || root_row == NO_ID)
        return;
    int64_t in_callees = 0;
    for (size_t row = 0; row < graph->edges.count; row++)
        if (graph->edges.items[row].caller == root &&
            __builtin_add_overflow(in_callees, profile_values(graph, row)[samples], &in_callees))
            return;
    int64_t *values = &graph->values.items[root_row * graph->metric_count];
    int64_t in_all = values[wall] / (graph->period_ns / NS_PER_US);
    values[samples] = in_all > in_callees ? in_all : in_callees;
}

static void turn_calls_into_samples(struct profile *graph)
{
    int calls = profile_find_metric(graph, METRIC_CALLS);
    int wall = profile_find_metric(graph, METRIC_WALL_TIME);
    if (calls < 0 || wall < 0 || profile_find_metric(graph, METRIC_SAMPLES) >= 0)
        return;
    if (!graph->period_ns)
        graph->period_ns = evident_period_ns(graph, calls, wall);
    if (!graph->period_ns && graph->edges.count > 1)
        return;
    graph->metrics[calls].name = METRIC_SAMPLES;
    if (graph->period_ns)
        count_samples_of_root(graph, calls, wall);
    else
        graph->values.items[calls] = 0;
}

void xhprof_meta_finish(const json_t *meta, const struct input_file *input, struct profile *profile)
{
    xhprof_meta_apply(meta, profile);
    bool may_be_sampled = xhprof_meta_says_sampled(meta, input);
    if (!profile->period_ns)
        profile->period_ns = stated_period_ns(meta);
    if (may_be_sampled && profile->shape == PROFILE_GRAPH)
        turn_calls_into_samples(profile);
    if (str_equal(json_member_text(meta, "mode"), STR("allocations")))
        set_fact(profile, FACT_MEASURED, STR("allocations"));
    else if (profile_find_metric(profile, METRIC_SAMPLES) < 0)
        set_fact(profile, FACT_MEASURED, json_is_object(meta) ? STR("calls") : STR(""));
    else if (may_be_sampled && profile_find_metric(profile, METRIC_WALL_TIME) >= 0)
        set_fact(profile, FACT_MEASURED, STR("samples"));
}
