#include "formats/xhprof/array.h"

#include "base/clock.h"
#include "formats/io/interface.h"
#include "formats/io/parse.h"
#include "formats/io/stack_builder.h"
#include "profile/copy.h"

void xhprof_array_init(struct xhprof_array *array, struct profile *sum)
{
    *array = (struct xhprof_array){.sum = sum};
    profile_init(&array->profile, PROFILE_GRAPH);
}

void xhprof_array_deinit(struct xhprof_array *array)
{
    profile_deinit(&array->profile);
    vector_deinit(&array->sample_times_us);
    vector_deinit(&array->stamps);
    vector_deinit(&array->stack);
    vector_deinit(&array->rows_taken);
}

/* Knows the units of xhprof's metrics, including those of older versions and of Tideways. */
static enum unit unit_of(struct str metric)
{
    static const struct metric known[] = {
        {STR_INIT("wt"), UNIT_MICROSECONDS},  {STR_INIT("cpu"), UNIT_MICROSECONDS},
        {STR_INIT("ut"), UNIT_MICROSECONDS},  {STR_INIT("st"), UNIT_MICROSECONDS},
        {STR_INIT("cwt"), UNIT_MICROSECONDS}, {STR_INIT("mu"), UNIT_BYTES},
        {STR_INIT("pmu"), UNIT_BYTES},        {STR_INIT("mem.aa"), UNIT_BYTES},
        {STR_INIT("alloc"), UNIT_BYTES},      {STR_INIT("free"), UNIT_BYTES},
    };
    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        if (str_equal(known[i].name, metric))
            return known[i].unit;
    return UNIT_COUNT;
}

struct error *xhprof_too_many_metrics(void)
{
    return error_coded(EFBIG, "more than %d metrics, the limit", PROFILE_MAX_METRICS);
}

/* Any entry may bring a new metric: old versions of Tideways give main() metrics that no other
 * entry has. */
static size_t add_metric(struct profile *profile, struct str name)
{
    __typeof__(profile->values) narrow = profile->values;
    profile->values = (__typeof__(narrow)){0};
    size_t width = profile_add_metric(profile, name, unit_of(name));
    for (size_t row = 0; row < profile->edges.count; row++)
        for (size_t i = 0; i <= width; i++)
            vector_push(&profile->values, i < width ? narrow.items[row * width + i] : 0);
    vector_deinit(&narrow);
    return width;
}

/* For names this short, calling memcmp would cost more than all the rest. */
static inline bool is_metric(const struct metric *metric, struct str name)
{
    if (metric->name.size != name.size)
        return false;
    for (size_t i = 0; i < name.size; i++)
        if (metric->name.data[i] != name.data[i])
            return false;
    return true;
}

static struct error *fill_row(struct profile *profile, const struct xhprof_value *values,
                              size_t count, int64_t *row)
{
    unsigned filled = 0;
    for (size_t i = 0; i < count; i++) {
        struct str name = values[i].metric;
        size_t column = i;
        if (column >= profile->metric_count || !is_metric(&profile->metrics[column], name)) {
            int found = profile_find_metric(profile, name);
            if (found < 0 && profile->metric_count == PROFILE_MAX_METRICS)
                return xhprof_too_many_metrics();
            column = found < 0 ? add_metric(profile, name) : (size_t)found;
        }
        if (filled >> column & 1)
            return error_new("an entry has the metric %s twice", quoted(name).text);
        filled |= 1U << column;
        row[column] = values[i].value;
    }
    for (size_t column = 0; count < profile->metric_count && column < profile->metric_count;
         column++)
        if (!(filled >> column & 1))
            row[column] = 0;
    return NULL;
}

/* Does what `str_cut` would, without memmem's set-up for each key. */
static bool cut_at_arrow(struct str text, struct str *before, struct str *after)
{
    for (size_t at = 2; at < text.size; at++) {
        const char *tip = memchr(text.data + at, '>', text.size - at);
        if (!tip)
            break;
        at = (size_t)(tip - text.data);
        if (tip[-1] == '=' && tip[-2] == '=') {
            *before = str_take(text, at - 2);
            *after = str_drop(text, at + 1);
            return true;
        }
    }
    return false;
}

bool xhprof_is_whole_path(struct str key)
{
    struct str first, second;
    /* After a '#' comes a call's argument, which may hold anything. */
    return cut_at_arrow(key, &first, &key) && cut_at_arrow(key, &second, &key) &&
           !str_contains(first, STR("#")) && !str_contains(second, STR("#"));
}

static struct error *whole_path(struct str key)
{
    return error_new("the key %s is a whole path, where xhprof has only a caller and a callee; "
                     "save the paths as folded stacks, 'main();boot;query 300'",
                     quoted(key).text);
}

static struct edge edge_of(struct profile *profile, struct str key)
{
    struct edge edge = {.caller = NO_ID};
    struct str caller, callee = key;
    if (cut_at_arrow(key, &caller, &callee))
        edge.caller = profile_function(profile, caller);
    edge.callee = profile_function(profile, callee);
    return edge;
}

static bool is_key_of(const struct profile *profile, uint32_t row, struct str key)
{
    if (row >= profile->edges.count || profile->edges.items[row].caller == NO_ID)
        return false;
    struct edge edge = profile->edges.items[row];
    return str_consume(&key, profile_name(profile, edge.caller)) &&
           str_consume(&key, XHPROF_ARROW) && str_equal(key, profile_name(profile, edge.callee));
}

static struct error *repeated_key(struct str key)
{
    return error_new("the key %s appears twice", quoted(key).text);
}

static struct error *add_to_sum(struct xhprof_array *array, struct str key, const int64_t *own)
{
    struct profile *sum = array->sum;
    uint32_t row = array->next_row;
    if (!is_key_of(sum, row, key)) {
        if (xhprof_is_whole_path(key))
            return whole_path(key);
        struct edge edge = edge_of(sum, key);
        profile_add_edge(sum, edge, (int64_t[PROFILE_MAX_METRICS]){0});
        row = profile_find_edge(sum, edge);
    }
    array->next_row = row + 1;
    while (array->rows_taken.count <= row)
        vector_push(&array->rows_taken, false);
    if (array->rows_taken.items[row])
        return repeated_key(key);
    array->rows_taken.items[row] = true;

    int64_t values[PROFILE_MAX_METRICS];
    for (size_t i = 0; i < sum->metric_count; i++)
        values[i] = own[array->own_columns[i]];
    return profile_add_to_row(sum, row, values) ? NULL : profile_overflow();
}

/* Whether the sum is a trace with the same metrics as this run. */
static bool match_sum(struct xhprof_array *array)
{
    const struct profile *sum = array->sum;
    if (!sum || sum->shape != PROFILE_GRAPH || sum->metric_count != array->profile.metric_count)
        return false;
    for (size_t i = 0; i < sum->metric_count; i++) {
        int own = profile_find_metric(&array->profile, sum->metrics[i].name);
        if (own < 0 || array->profile.metrics[own].unit != sum->metrics[i].unit)
            return false;
        array->own_columns[i] = (size_t)own;
    }
    return profile_find_metric(sum, METRIC_WALL_TIME) == 0;
}

struct error *xhprof_array_add_edge(struct xhprof_array *array, struct str key,
                                    const struct xhprof_value *values, size_t count)
{
    struct profile *profile = &array->profile;
    if (profile->shape != PROFILE_GRAPH)
        return error_new("the entry %s is traced, but those before it are sampled",
                         quoted(key).text);
    int64_t row[PROFILE_MAX_METRICS];
    struct error *error = fill_row(profile, values, count, row);
    if (error)
        return error;
    if (array->entries++ == 0)
        array->adds_to_sum = match_sum(array);
    if (array->adds_to_sum)
        return add_to_sum(array, key, row);
    if (xhprof_is_whole_path(key))
        return whole_path(key);
    profile_add_edge(profile, edge_of(profile, key), row);
    return profile->edges.count == array->entries ? NULL : repeated_key(key);
}

/* Drops the "@1" of "name@1". A tree doesn't need the mark, since its chains show the recursion. */
static struct str without_recursion_mark(struct str name)
{
    size_t size = name.size;
    while (size > 0 && is_digit(name.data[size - 1]))
        size--;
    bool marked = size > 1 && size < name.size && name.data[size - 1] == '@';
    return marked ? str_take(name, size - 1) : name;
}

bool xhprof_is_sample_time(struct str key)
{
    double seconds;
    return str_contains(key, STR(".")) && parse_real(key, &seconds) && seconds >= 0 &&
           seconds < (double)INT64_MAX / (double)NS_PER_SECOND - 1;
}

struct error *xhprof_array_add_sample(struct xhprof_array *array, struct str time, struct str stack)
{
    struct profile *profile = &array->profile;
    double seconds;
    if (array->entries)
        return error_new("the entry %s is not an array of metrics", quoted(time).text);
    if (!xhprof_is_sample_time(time) || !parse_real(time, &seconds))
        return error_coded(array->sample_times_us.count ? 0 : FORMAT_FOREIGN,
                           "not xhprof's array: the key %s has no metrics, and is not a time",
                           quoted(time).text);
    if (array->sample_times_us.count == 0) {
        profile->shape = PROFILE_TREE;
        profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
    }
    vector_push(&array->sample_times_us, (int64_t)(seconds * 1e6 + 0.5));

    struct error *error = NULL;
    array->stack.count = 0;
    for (bool more = stack.size > 0; more && !error;) {
        struct str name = stack;
        more = cut_at_arrow(stack, &name, &stack);
        error = push_frame(&array->stack, profile_function(profile, without_recursion_mark(name)));
    }
    if (!error)
        error = add_stack(profile, &array->stack, NO_LABELS, &(int64_t){1});
    if (!error)
        vector_push(&array->stamps,
                    (struct time_stamp){*vector_last(&array->sample_times_us) * NS_PER_US,
                                        time_log_thread(&profile->log, 0, 0, STR("php")),
                                        sample_of_stack(profile, &array->stack, NO_LABELS), 1});
    return error;
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Samples are taken at multiples of the interval, so the shortest gap between two is the
 * interval. */
static void finish_samples(struct xhprof_array *array)
{
    vector_sort(&array->sample_times_us, compare_times);
    const int64_t *times = array->sample_times_us.items;
    int64_t interval = 0;
    for (size_t i = 1; i < array->sample_times_us.count; i++)
        if (times[i] > times[i - 1] && (interval == 0 || times[i] - times[i - 1] < interval))
            interval = times[i] - times[i - 1];
    struct profile *profile = &array->profile;
    profile->period_ns = interval * NS_PER_US;
    profile->start_ns = times[0] * NS_PER_US;
    profile->duration_ns = (*vector_last(&array->sample_times_us) - times[0]) * NS_PER_US;
    time_stamps_log(&array->stamps, profile);
}

static struct error *put_default_metric_first(struct profile *profile)
{
    const struct str choices[] = {METRIC_WALL_TIME, METRIC_SAMPLES, METRIC_CALLS};
    int found = -1;
    for (size_t i = 0; found < 0 && i < ARRAY_SIZE(choices); i++)
        found = profile_find_metric(profile, choices[i]);
    if (found < 0)
        return error_coded(FORMAT_FOREIGN, "not xhprof's array: no entry has 'wt' or 'ct'");

    struct metric metric = profile->metrics[found];
    profile->metrics[found] = profile->metrics[0];
    profile->metrics[0] = metric;
    for (size_t i = 0; i < profile->values.count; i += profile->metric_count) {
        int64_t *row = &profile->values.items[i], value = row[found];
        row[found] = row[0];
        row[0] = value;
    }
    return NULL;
}

/* A run that was exported from samples has "ct" only because xhprof's viewers need one. */
static void drop_made_up_calls(struct profile *profile)
{
    int calls = profile_find_metric(profile, METRIC_CALLS);
    if (calls < 0 || profile_find_metric(profile, METRIC_SAMPLES) < 0)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < profile->values.count; i++)
        if (i % profile->metric_count != (size_t)calls)
            profile->values.items[kept++] = profile->values.items[i];
    profile->values.count = kept;
    profile->metric_count--;
    for (size_t i = (size_t)calls; i < profile->metric_count; i++)
        profile->metrics[i] = profile->metrics[i + 1];
}

struct error *xhprof_array_finish(struct xhprof_array *array)
{
    drop_made_up_calls(&array->profile);
    if (array->entries)
        return put_default_metric_first(&array->profile);
    if (array->sample_times_us.count)
        finish_samples(array);
    return NULL;
}
