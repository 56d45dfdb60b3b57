#include "profile/summary.h"

#include "profile/tree.h"

/* Gives each node the index of the pair that leads to it. */
static uint32_t *find_pairs(struct summary *summary)
{
    const struct profile *tree = summary->profile;
    uint32_t *pairs = xcalloc(tree->nodes.count, sizeof *pairs);
    struct id_map ids = {0};
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        uint32_t caller = node.parent == NO_ID ? NO_ID : tree->nodes.items[node.parent].function;
        uint32_t fresh = (uint32_t)summary->pairs.count;
        pairs[i] = id_map_intern(&ids, id_pair(caller, node.function), fresh);
        if (pairs[i] == fresh)
            vector_push(&summary->pairs, (struct edge){caller, node.function});
    }
    id_map_deinit(&ids);
    return pairs;
}

static void add_up_tree(struct summary *summary)
{
    const struct profile *tree = summary->profile;
    size_t width = tree->metric_count;
    uint32_t *pairs = find_pairs(summary);
    uint32_t *pair_repeats = tree_count_repeats(tree, pairs, summary->pairs.count);
    uint32_t *depths = tree_recursion_depths(tree);
    int64_t *self = tree_self_values(tree), *inclusive = tree_inclusive_values(tree);

    summary->pair_values = xcalloc(summary->pairs.count * width, sizeof(int64_t));
    for (size_t node = 0; node < tree->nodes.count; node++) {
        uint32_t function = tree->nodes.items[node].function;
        for (size_t i = 0; i < width; i++) {
            bool is_calls = (int)i == summary->calls_metric;
            summary->self[function * width + i] += self[node * width + i];
            if (is_calls || depths[node] == 0)
                summary->inclusive[function * width + i] += inclusive[node * width + i];
            if (is_calls || pair_repeats[node] == 0)
                summary->pair_values[pairs[node] * width + i] += inclusive[node * width + i];
        }
    }
    free(inclusive);
    free(self);
    free(depths);
    free(pair_repeats);
    free(pairs);
}

static void add_edge(struct summary *summary, struct edge edge, const int64_t *values,
                     const bool *called)
{
    size_t width = summary->profile->metric_count;
    for (size_t i = 0; i < width; i++) {
        bool is_calls = (int)i == summary->calls_metric;
        /* The cost of a function's calls to itself is already part of the calls from its other
         * callers. */
        if (!is_calls && edge.caller == edge.callee)
            continue;
        summary->inclusive[edge.callee * width + i] += values[i];
        summary->self[edge.callee * width + i] += values[i];
        if (is_calls || edge.caller == NO_ID)
            continue;
        /* If no edge leads to the caller, its own value is unknown, and is taken to be its callees'
         * sum. */
        if (called[edge.caller])
            summary->self[edge.caller * width + i] -= values[i];
        else
            summary->inclusive[edge.caller * width + i] += values[i];
    }
}

static void add_up_graph(struct summary *summary)
{
    const struct profile *graph = summary->profile;
    bool *called = xcalloc(graph->functions.count, sizeof *called);
    vector_each (edge, &graph->edges) {
        vector_push(&summary->pairs, *edge);
        called[edge->callee] |= edge->caller != edge->callee;
    }
    summary->pair_values = xcalloc(graph->values.count, sizeof(int64_t));
    for (size_t i = 0; i < graph->values.count; i++)
        summary->pair_values[i] = graph->values.items[i];
    for (size_t row = 0; row < graph->edges.count; row++)
        add_edge(summary, graph->edges.items[row], profile_values(graph, row), called);
    free(called);
}

static void list_functions(struct summary *summary)
{
    const struct profile *profile = summary->profile;
    bool *used = xcalloc(profile->functions.count, sizeof *used);
    vector_each (pair, &summary->pairs) {
        used[pair->callee] = true;
        if (pair->caller != NO_ID)
            used[pair->caller] = true;
    }
    for (uint32_t function = 0; function < profile->functions.count; function++) {
        if (used[function])
            vector_push(&summary->functions, function);
        for (size_t i = 0; i < profile->metric_count; i++)
            summary->totals[i] += summary_self(summary, function)[i];
    }
    free(used);
}

struct error *summary_init(struct summary *summary, const struct profile *profile)
{
    size_t cells = profile->functions.count * profile->metric_count;
    *summary = (struct summary){
        .profile = profile,
        .calls_metric = profile_find_metric(profile, METRIC_CALLS),
        .inclusive = xcalloc(cells, sizeof(int64_t)),
        .self = xcalloc(cells, sizeof(int64_t)),
    };
    struct error *error = profile_check_range(profile);
    if (error)
        return error;
    if (profile->shape == PROFILE_TREE)
        add_up_tree(summary);
    else
        add_up_graph(summary);
    list_functions(summary);
    return NULL;
}

void summary_deinit(struct summary *summary)
{
    vector_deinit(&summary->functions);
    vector_deinit(&summary->pairs);
    free(summary->inclusive);
    free(summary->self);
    free(summary->pair_values);
}
