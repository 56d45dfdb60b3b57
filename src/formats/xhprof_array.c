#include "formats/xhprof_array.h"

#include "base/clock.h"
#include "formats/format.h"
#include "formats/reading.h"

void xhprof_array_init(struct xhprof_array *array)
{
    *array = (struct xhprof_array){0};
    profile_init(&array->profile, PROFILE_GRAPH);
}

void xhprof_array_deinit(struct xhprof_array *array)
{
    profile_deinit(&array->profile);
    vector_deinit(&array->edges);
    for (size_t i = 0; i < array->column_count; i++)
        vector_deinit(&array->columns[i].values);
    arena_deinit(&array->names);
    vector_deinit(&array->sample_times_us);
    vector_deinit(&array->stack);
}

struct error *xhprof_array_add_edge(struct xhprof_array *array, struct str key)
{
    if (array->sample_times_us.count)
        return error_new("the entry %s is traced, but those before it are sampled",
                         quoted(key).text);
    struct edge edge = {.caller = NO_ID};
    struct str caller, callee = key;
    if (str_cut(key, XHPROF_ARROW, &caller, &callee))
        edge.caller = profile_function(&array->profile, caller);
    edge.callee = profile_function(&array->profile, callee);
    vector_push(&array->edges, edge);
    array->next_column = 0;
    return NULL;
}

static size_t find_column(const struct xhprof_array *array, struct str metric)
{
    size_t guess = array->next_column, index = 0;
    if (guess < array->column_count && str_equal(array->columns[guess].name, metric))
        return guess;
    while (index < array->column_count && !str_equal(array->columns[index].name, metric))
        index++;
    return index;
}

struct error *xhprof_array_add_value(struct xhprof_array *array, struct str metric, int64_t value)
{
    size_t index = find_column(array, metric);
    if (index == PROFILE_MAX_METRICS)
        return error_coded(EFBIG, "more than %d metrics, the limit", PROFILE_MAX_METRICS);
    struct xhprof_column *column = &array->columns[index];
    if (index == array->column_count) {
        column->name = arena_str(&array->names, metric);
        array->column_count++;
    }
    if (column->values.count == array->edges.count)
        return error_new("an entry has the metric %s twice", quoted(metric).text);
    while (column->values.count + 1 < array->edges.count)
        vector_push(&column->values, 0);
    vector_push(&column->values, value);
    array->next_column = index + 1;
    return NULL;
}

/* In a tree, recursion shows by itself. */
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
    if (array->edges.count)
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
        more = str_cut(stack, XHPROF_ARROW, &name, &stack);
        error = push_frame(&array->stack, profile_function(profile, without_recursion_mark(name)));
    }
    return error ? error : add_stack(profile, &array->stack, NO_LABELS, &(int64_t){1});
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Samples lie on a grid, so the shortest gap is the interval. */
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
}

/* xhprof's own metrics, older ones and Tideways'. */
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

static struct error *add_row(struct xhprof_array *array, size_t row)
{
    int64_t values[PROFILE_MAX_METRICS];
    for (size_t i = 0; i < array->column_count; i++)
        values[i] = row < array->columns[i].values.count ? array->columns[i].values.items[row] : 0;
    struct edge edge = array->edges.items[row];
    profile_add_edge(&array->profile, edge, values);
    if (array->profile.edges.count > row)
        return NULL;
    return error_new("entry %zu, a call of %s, repeats an earlier key", row + 1,
                     quoted(profile_name(&array->profile, edge.callee)).text);
}

static struct error *finish_edges(struct xhprof_array *array)
{
    size_t first = find_column(array, METRIC_WALL_TIME);
    if (first == array->column_count)
        first = find_column(array, METRIC_SAMPLES);
    if (first == array->column_count)
        first = find_column(array, METRIC_CALLS);
    if (first == array->column_count)
        return error_coded(FORMAT_FOREIGN, "not xhprof's array: no entry has 'wt' or 'ct'");
    struct xhprof_column default_column = array->columns[first];
    memmove(&array->columns[1], &array->columns[0], first * sizeof default_column);
    array->columns[0] = default_column;

    for (size_t i = 0; i < array->column_count; i++)
        profile_add_metric(&array->profile, array->columns[i].name,
                           unit_of(array->columns[i].name));
    struct error *error = NULL;
    for (size_t row = 0; !error && row < array->edges.count; row++)
        error = add_row(array, row);
    return error;
}

struct error *xhprof_array_finish(struct xhprof_array *array)
{
    if (array->edges.count)
        return finish_edges(array);
    if (array->sample_times_us.count == 0)
        return error_coded(FORMAT_FOREIGN, "the array is empty; a run that is shorter than the "
                                           "sampling interval has no samples");
    finish_samples(array);
    return NULL;
}
