#include "formats/xhprof/export.h"

#include "base/clock.h"
#include "formats/io/parse.h"
#include "formats/xhprof/array.h"
#include "profile/copy.h"
#include "profile/namesakes.h"
#include "profile/shape.h"

/* The column that every exported graph starts with. */
enum { CALLS };

/* Where each exported metric comes from: `scale` times the profile's metric `source`. */
struct plan {
    struct {
        struct metric metric;
        int source; /* -1 for zeroes */
        double scale;
    } columns[PROFILE_MAX_METRICS];
    size_t count;
};

static void plan_column(struct plan *plan, struct metric metric, int source, double scale)
{
    if (metric.unit == UNIT_NANOSECONDS) {
        metric.unit = UNIT_MICROSECONDS;
        scale /= NS_PER_US;
    }
    if (plan->count == PROFILE_MAX_METRICS)
        return;
    plan->columns[plan->count].metric = metric;
    plan->columns[plan->count].source = source;
    plan->columns[plan->count++].scale = scale;
}

static void plan_wall_time(const struct profile *profile, struct warnings *warnings,
                           struct plan *plan)
{
    int wall = profile_find_metric(profile, METRIC_WALL_TIME);
    int samples = profile_find_metric(profile, METRIC_SAMPLES);
    if (wall < 0 && samples >= 0 && profile->period_ns) {
        plan_column(plan, (struct metric){METRIC_WALL_TIME, UNIT_NANOSECONDS}, samples,
                    (double)profile->period_ns);
        return;
    }
    int source = wall < 0 ? 0 : wall;
    enum unit unit = profile->metrics[source].unit;
    if (unit != UNIT_MICROSECONDS && unit != UNIT_NANOSECONDS) {
        warnings_add(warnings, "the profile has no times, so 'wt' holds its metric %s instead",
                     quoted(profile->metrics[source].name).text);
        unit = UNIT_MICROSECONDS;
    }
    plan_column(plan, (struct metric){METRIC_WALL_TIME, unit}, source, 1);
}

static struct plan plan_for(const struct profile *profile, struct warnings *warnings)
{
    struct plan plan = {0};
    plan_column(&plan, (struct metric){METRIC_CALLS, UNIT_COUNT},
                profile_find_metric(profile, METRIC_CALLS), 1);
    plan_wall_time(profile, warnings, &plan);
    for (size_t i = 0; i < profile->metric_count; i++) {
        struct metric metric = profile->metrics[i];
        if (!str_equal(metric.name, METRIC_CALLS) && !str_equal(metric.name, METRIC_WALL_TIME))
            plan_column(&plan, metric, (int)i, 1);
    }
    return plan;
}

static bool planned_values(const struct plan *plan, const int64_t *given, int64_t *values)
{
    for (size_t i = 0; i < plan->count; i++) {
        double scale = plan->columns[i].scale;
        values[i] = plan->columns[i].source < 0 ? 0 : given[plan->columns[i].source];
        if (scale != 1 && !round_to_int64((double)values[i] * scale, &values[i]))
            return false;
    }
    return true;
}

static uint32_t export_function(struct str name, struct buffer *scratch, struct profile *exported)
{
    return profile_function(exported, with_replaced(name, XHPROF_ARROW, STR("== >"), scratch));
}

static struct error *export_edges(const struct profile *graph, const struct plan *plan,
                                  const uint32_t *functions, struct profile *exported)
{
    for (size_t i = 0; i < graph->edges.count; i++) {
        struct edge edge = graph->edges.items[i];
        edge.caller = edge.caller == NO_ID ? NO_ID : functions[edge.caller];
        edge.callee = functions[edge.callee];
        int64_t values[PROFILE_MAX_METRICS];
        if (!planned_values(plan, profile_values(graph, i), values) ||
            !profile_add_edge(exported, edge, values))
            return profile_overflow();
    }
    return NULL;
}

/* Values are scaled before they are summed, so that rounding cannot make a callee larger than its
 * caller. */
static struct error *export_samples(const struct profile *tree, const struct plan *plan,
                                    const uint32_t *functions, struct profile *exported)
{
    uint32_t root_function = profile_function(exported, XHPROF_ROOT);
    uint32_t root = profile_node(exported, NO_ID, root_function);
    uint32_t *nodes = xcalloc(tree->nodes.count, sizeof *nodes);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        uint32_t function = functions[node.function];
        if (node.parent != NO_ID)
            nodes[i] = profile_node(exported, nodes[node.parent], function);
        else
            nodes[i] = function == root_function ? root : profile_node(exported, root, function);
    }
    int64_t values[PROFILE_MAX_METRICS] = {0};
    bool fits = profile_add_sample(exported, (struct sample){.node = root}, values);
    for (size_t i = 0; fits && i < tree->samples.count; i++) {
        struct sample sample = {.node = nodes[tree->samples.items[i].node]};
        fits = planned_values(plan, profile_values(tree, i), values) &&
               profile_add_sample(exported, sample, values);
    }
    free(nodes);
    return fits ? NULL : profile_overflow();
}

/* The profile in its own shape, with xhprof's names and metrics. */
static struct error *export_rows(const struct profile *profile, struct warnings *warnings,
                                 struct profile *exported)
{
    struct plan plan = plan_for(profile, warnings);
    for (size_t i = 0; i < plan.count; i++)
        profile_add_metric(exported, plan.columns[i].metric.name, plan.columns[i].metric.unit);

    uint32_t *functions = xcalloc(profile->functions.count, sizeof *functions);
    struct buffer scratch = {0};
    struct arena arena = {0};
    const struct str *titles = profile_titles(profile, &arena);
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        struct str name = profile_name(profile, i);
        functions[i] =
            export_function(str_equal(name, XHPROF_ROOT) ? name : titles[i], &scratch, exported);
    }
    arena_deinit(&arena);
    buffer_deinit(&scratch);

    struct error *error = profile->shape == PROFILE_GRAPH
                              ? export_edges(profile, &plan, functions, exported)
                              : export_samples(profile, &plan, functions, exported);
    free(functions);
    return error;
}

static void fill_in_calls(struct profile *graph)
{
    int samples = profile_find_metric(graph, METRIC_SAMPLES);
    for (size_t i = 0; i < graph->edges.count; i++) {
        int64_t *values = &graph->values.items[i * graph->metric_count];
        if (values[CALLS] <= 0 && samples >= 0 && graph->edges.items[i].caller != NO_ID)
            values[CALLS] = values[samples];
        if (values[CALLS] <= 0)
            values[CALLS] = 1;
    }
}

struct error *xhprof_export(const struct profile *profile, struct warnings *warnings,
                            struct profile *graph)
{
    profile_init(graph, profile->shape);
    if (profile->metric_count == 0)
        return error_new("the profile is empty");
    if (profile->estimated)
        warnings_add(
            warnings,
            "these calls come from estimated stacks, which xhprof's array has no way to say");
    struct error *error = export_rows(profile, warnings, graph);
    if (!error && profile->shape == PROFILE_TREE) {
        struct profile tree = *graph;
        error = profile_to_graph(&tree, graph);
        profile_deinit(&tree);
    }
    if (!error)
        fill_in_calls(graph);
    return error;
}

struct str xhprof_key(const struct profile *graph, struct edge edge, struct buffer *scratch)
{
    scratch->size = 0;
    if (edge.caller != NO_ID) {
        buffer_append(scratch, profile_name(graph, edge.caller));
        buffer_append(scratch, XHPROF_ARROW);
    }
    buffer_append(scratch, profile_name(graph, edge.callee));
    return buffer_str(scratch);
}

static void write_entries(const struct profile *graph, struct json_writer *writer)
{
    struct buffer scratch = {0};
    jw_open(writer, '{');
    for (size_t i = 0; i < graph->edges.count; i++) {
        jw_open(jw_key_str(writer, xhprof_key(graph, graph->edges.items[i], &scratch)), '{');
        for (size_t metric = 0; metric < graph->metric_count; metric++)
            jw_int(jw_key_str(writer, graph->metrics[metric].name),
                   profile_values(graph, i)[metric]);
        jw_close(writer, '}');
    }
    jw_close(writer, '}');
    buffer_deinit(&scratch);
}

struct error *xhprof_write_json(const struct profile *profile, struct warnings *warnings,
                                struct json_writer *writer)
{
    struct profile graph;
    struct error *error = xhprof_export(profile, warnings, &graph);
    if (!error)
        write_entries(&graph, writer);
    profile_deinit(&graph);
    return error;
}
