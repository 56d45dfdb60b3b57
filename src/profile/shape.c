#include "profile/shape.h"

#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "profile/copy.h"
#include "profile/flow.h"
#include "profile/namesakes.h"
#include "profile/tree.h"

uint32_t profile_recursive_function(struct profile *graph, uint32_t function, uint32_t depth)
{
    if (depth == 0)
        return function;
    struct function plain = graph->functions.items[function];
    struct buffer name = {0};
    buffer_append(&name, plain.name);
    buffer_printf(&name, "@%" PRIu32, depth);
    plain.name = buffer_str(&name);
    uint32_t id = profile_add_function(graph, &plain);
    buffer_deinit(&name);
    return id;
}

struct error *profile_to_graph(const struct profile *profile, struct profile *graph)
{
    if (profile->shape == PROFILE_GRAPH)
        return profile_copy(profile, graph);
    profile_init_like(graph, profile, PROFILE_GRAPH);
    struct error *error = profile_check_range(profile);
    if (error)
        return error;

    profile_copy_functions(graph, profile);
    int64_t *values = tree_inclusive_values(profile);
    uint32_t *depths = tree_recursion_depths(profile);
    uint32_t *callees = xcalloc(profile->nodes.count, sizeof *callees);
    bool fits = true;
    for (size_t i = 0; fits && i < profile->nodes.count; i++) {
        struct node node = profile->nodes.items[i];
        callees[i] = profile_recursive_function(graph, node.function, depths[i]);
        struct edge edge = {node.parent == NO_ID ? NO_ID : callees[node.parent], callees[i]};
        fits = profile_add_edge(graph, edge, &values[i * profile->metric_count]);
    }
    free(callees);
    free(depths);
    free(values);
    return fits ? NULL : profile_overflow();
}

/* Divides a whole number in proportion to weights, so that the parts add up to it exactly. First
 * add every weight to `all`; then pass each to `apportion`, in the same order. */
struct apportionment {
    int64_t amount, given;
    long double all, seen;
};

static int64_t apportion(struct apportionment *shares, long double weight)
{
    shares->seen += weight;
    int64_t before = shares->given;
    shares->given = shares->seen >= shares->all
                        ? shares->amount
                        : llroundl((long double)shares->amount * (shares->seen / shares->all));
    return shares->given - before;
}

/* Returns an apportionment of each function's self value. Rounding makes some self times slightly
 * negative, which no flame graph can draw. Those become zero, and the others are scaled down to
 * keep the total. */
static struct apportionment *self_apportionments(const struct summary *summary, size_t metric)
{
    const struct profile *graph = summary->profile;
    struct apportionment *apportionments = xcalloc(graph->functions.count, sizeof *apportionments);
    struct apportionment total = {.amount = summary->totals[metric]};
    vector_each (function, &summary->functions) {
        apportionments[*function].amount = summary_self(summary, *function)[metric];
        total.all += fmaxl((long double)apportionments[*function].amount, 0);
    }
    if (graph->metrics[metric].unit == UNIT_BYTES || total.amount < 0 ||
        total.all == (long double)total.amount)
        return apportionments;
    vector_each (function, &summary->functions) {
        int64_t *amount = &apportionments[*function].amount;
        *amount = *amount > 0 ? apportion(&total, (long double)*amount) : 0;
    }
    return apportionments;
}

/* Shares each function's self value of one metric among the function's nodes. */
static bool apportion_metric(const struct summary *summary, const struct node_weights *weights,
                             size_t metric, struct profile *tree)
{
    bool is_calls = (int)metric == summary->calls_metric, fits = true;
    struct apportionment *apportionments = self_apportionments(summary, metric);
    for (size_t node = 0; node < tree->nodes.count; node++)
        apportionments[tree->nodes.items[node].function].all +=
            is_calls ? weights[node].calls : weights[node].self;
    int64_t values[PROFILE_MAX_METRICS] = {0};
    for (uint32_t node = 0; fits && node < tree->nodes.count; node++) {
        values[metric] = apportion(&apportionments[tree->nodes.items[node].function],
                                   is_calls ? weights[node].calls : weights[node].self);
        if (values[metric])
            fits = profile_add_sample(tree, (struct sample){.node = node, .label_set = NO_LABELS},
                                      values);
    }
    free(apportionments);
    return fits;
}

/* Each metric flows through the graph on its own, since the callers that wait may not be those that
 * compute or allocate. Calls don't add up along a chain, so they follow the first metric's flow. */
static struct error *estimate_tree(const struct summary *summary, struct profile *tree)
{
    bool fits = true;
    for (size_t metric = 0; fits && metric < tree->metric_count; metric++) {
        if (metric > 0 && (int)metric == summary->calls_metric)
            continue;
        struct node_weights *weights = flow_grow_tree(summary, metric, tree);
        fits = apportion_metric(summary, weights, metric, tree);
        if (fits && metric == 0 && summary->calls_metric > 0)
            fits = apportion_metric(summary, weights, (size_t)summary->calls_metric, tree);
        free(weights);
    }
    return fits ? NULL : profile_overflow();
}

struct error *profile_to_tree(const struct profile *profile, struct profile *tree)
{
    if (profile->shape == PROFILE_TREE)
        return profile_copy(profile, tree);
    profile_init_like(tree, profile, PROFILE_TREE);
    tree->estimated = true;
    profile_copy_functions(tree, profile);

    struct summary summary;
    struct error *error = summary_init(&summary, profile);
    if (!error)
        error = estimate_tree(&summary, tree);
    summary_deinit(&summary);
    return error;
}

struct error *profile_to_reduced_tree(const struct profile *profile, enum grain grain,
                                      struct profile *tree)
{
    if (profile->shape == PROFILE_TREE)
        return profile_reduce(profile, grain, tree);
    struct error *error = profile_to_tree(profile, tree);
    if (error || !profile_has_namesakes(tree))
        return error;
    struct profile estimate = *tree;
    error = profile_reduce(&estimate, grain, tree);
    profile_deinit(&estimate);
    return error;
}
