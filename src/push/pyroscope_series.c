#include "push/pyroscope_series.h"

#include <ctype.h>

#include "base/clock.h"
#include "profile/copy.h"

enum { DEEPEST_STACK = 1000, ROOT_FRAMES_KEPT = DEEPEST_STACK / 2 };

bool series_name_allows(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

static struct str allowed_name(struct series *series, struct str name)
{
    char *copy = arena_copy(&series->names, name.data, name.size);
    for (size_t i = 0; i < name.size; i++)
        if (!series_name_allows(copy[i]))
            copy[i] = '_';
    return (struct str){copy, name.size};
}

static bool has_column(const struct series *series, struct str name)
{
    for (size_t i = 0; i < series->column_count; i++)
        if (str_equal(series->columns[i].metric.name, name))
            return true;
    return false;
}

static void add_column(struct series *series, struct column column)
{
    if (series->column_count < PROFILE_MAX_METRICS && !has_column(series, column.metric.name))
        series->columns[series->column_count++] = column;
}

static void add_metric(struct series *series, size_t index)
{
    struct column column = {series->tree->metrics[index], index, 1};
    struct str name = column.metric.name;
    /* Pyroscope adds every value to the callers' totals, which is wrong for counts of calls. */
    if (str_equal(name, METRIC_CALLS))
        return;
    if (str_equal(name, STR("mu")) || str_equal(name, STR("pmu"))) {
        warnings_add(series->packing->warnings,
                     "changes in memory use are not sent, as Pyroscope has no negative values");
        return;
    }
    column.metric.name =
        str_equal(name, METRIC_WALL_TIME) ? STR("wall") : allowed_name(series, name);
    if (column.metric.unit == UNIT_MICROSECONDS) {
        column.metric.unit = UNIT_NANOSECONDS;
        column.factor = NS_PER_US;
    }
    series->is_memory |= column.metric.unit == UNIT_BYTES;
    add_column(series, column);
}

void series_init(struct series *series, const struct profile *tree, const struct packing *packing)
{
    *series = (struct series){.tree = tree, .packing = packing};
    for (size_t i = 0; i < tree->metric_count; i++)
        add_metric(series, i);

    bool has_wall = has_column(series, STR("wall"));
    bool on_cpu = !has_wall && (has_column(series, STR("cpu")) ||
                                str_equal(profile_fact(tree, STR("mode")), STR("cpu")));
    series->is_memory &= !has_wall && !on_cpu;
    if (series->is_memory) {
        series->name = STR("memory");
        series->period_type = (struct metric){STR("space"), UNIT_BYTES};
        return;
    }
    series->name = on_cpu ? STR("process_cpu") : STR("wall");
    series->period_type = (struct metric){on_cpu ? STR("cpu") : STR("wall"), UNIT_NANOSECONDS};
    int samples = profile_find_metric(tree, METRIC_SAMPLES);
    if (samples >= 0 && tree->period_ns)
        add_column(series, (struct column){series->period_type, (size_t)samples, tree->period_ns});
}

void series_deinit(struct series *series)
{
    arena_deinit(&series->names);
}

/* The state of copying samples into a part. */
struct copier {
    const struct series *series;
    struct profile *part;
    struct id_map functions; /* from the tree's function ids to the part's */
    function_chain chain;
};

static uint32_t copy_function(struct copier *copier, uint32_t index)
{
    uint32_t copy = id_map_get(&copier->functions, index);
    if (copy != NO_ID)
        return copy;
    /* Without a module, the server has nothing to look up. */
    struct function function = copier->series->tree->functions.items[index];
    function.module = NO_MODULE;
    function.offset = 0;
    copy = profile_add_function(copier->part, &function);
    id_map_set(&copier->functions, index, copy);
    return copy;
}

/* A stack that is too deep loses frames from its middle, and gets a mark there. Pyroscope itself
 * would cut off the leaf, where the time was spent, and leave no sign of it. */
static uint32_t copy_stack(struct copier *copier, uint32_t leaf)
{
    function_chain *chain = &copier->chain;
    profile_chain(copier->series->tree, leaf, chain);
    uint32_t node = NO_ID;
    for (size_t i = 0; i < chain->count; i++) {
        uint32_t function;
        if (i == ROOT_FRAMES_KEPT && chain->count > DEEPEST_STACK) {
            function = profile_function(copier->part, STR("[frames left out]"));
            i += chain->count - DEEPEST_STACK;
        } else {
            function = copy_function(copier, chain->items[i]);
        }
        node = profile_node(copier->part, node, function);
    }
    if (chain->count > DEEPEST_STACK)
        warnings_add(copier->series->packing->warnings,
                     "Pyroscope keeps 1,000 frames of a stack; deeper ones lose their middle");
    return node;
}

static uint32_t copy_labels(const struct copier *copier, uint32_t index)
{
    enum { LONGEST_VALUE = 512 }; /* within Pyroscope's 2,048 even if every byte is escaped */
    const struct series *series = copier->series;
    struct label labels[ARRAY_SIZE(series->sample_labels)];
    size_t count = 0;
    for (size_t i = 0; i < series->sample_label_count; i++) {
        struct str key = series->sample_labels[i];
        struct str value = label_set_value(&series->tree->label_sets.items[index], key);
        if (!value.size)
            value = profile_fact(series->tree, key);
        if (value.size)
            labels[count++] = (struct label){key, str_take(value, LONGEST_VALUE)};
    }
    return profile_label_set(copier->part, labels, count);
}

static bool copy_sample(struct copier *copier, size_t index)
{
    const struct series *series = copier->series;
    int64_t values[PROFILE_MAX_METRICS];
    for (size_t i = 0; i < series->column_count; i++) {
        int64_t value = profile_values(series->tree, index)[series->columns[i].source];
        if (value < 0)
            warnings_add(series->packing->warnings,
                         "negative values are sent as 0, as Pyroscope would drop their stacks");
        if (__builtin_mul_overflow(value < 0 ? 0 : value, series->columns[i].factor, &values[i]))
            return false;
    }
    struct sample sample = series->tree->samples.items[index];
    sample = (struct sample){.node = copy_stack(copier, sample.node),
                             .label_set = copy_labels(copier, sample.label_set)};
    return profile_add_sample(copier->part, sample, values);
}

struct error *series_part(const struct series *series, size_t first, size_t count,
                          struct profile *part)
{
    profile_init(part, PROFILE_TREE);
    part->estimated = series->tree->estimated;
    part->duration_ns = series->tree->duration_ns;
    part->period_ns = series->tree->period_ns;
    for (size_t i = 0; i < series->column_count; i++)
        profile_add_metric(part, series->columns[i].metric.name, series->columns[i].metric.unit);

    struct copier copier = {.series = series, .part = part};
    bool fits = true;
    for (size_t i = first; fits && i < first + count; i++)
        fits = copy_sample(&copier, i);
    id_map_deinit(&copier.functions);
    vector_deinit(&copier.chain);
    return fits ? NULL : profile_overflow();
}
