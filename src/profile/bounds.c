#include "profile/bounds.h"

#include <math.h>

#include "profile/summary.h"

/* A context is the marks of a whole chain. A set of contexts has a bit for each. */
enum { CONTEXTS = 4, AT_ROOT = 1 << 0 };

struct str name_without_depth(struct str name)
{
    size_t end = name.size;
    while (end > 0 && name.data[end - 1] >= '0' && name.data[end - 1] <= '9')
        end--;
    return end > 1 && end < name.size && name.data[end - 1] == '@' ? str_take(name, end - 1) : name;
}

uint8_t *mark_chains(const struct profile *tree, const uint8_t *marks)
{
    uint8_t *chains = xcalloc(tree->nodes.count, sizeof *chains);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node node = tree->nodes.items[i];
        chains[i] = marks[node.function] | (node.parent == NO_ID ? 0 : chains[node.parent]);
    }
    return chains;
}

static void add_range(struct bounds *bounds, double one_end, double other_end)
{
    bounds->low += fmin(one_end, other_end);
    bounds->high += fmax(one_end, other_end);
}

static void add_up_tree(const struct profile *tree, const uint8_t *marks, struct bounds *bounds)
{
    uint8_t *chains = mark_chains(tree, marks);
    for (size_t row = 0; row < tree->samples.count; row++) {
        if (chains[tree->samples.items[row].node] != MARK_FOCUSED)
            continue;
        const int64_t *values = profile_values(tree, row);
        for (size_t i = 0; i < tree->metric_count; i++)
            add_range(&bounds[i], (double)values[i], (double)values[i]);
    }
    free(chains);
}

static uint8_t with_marks(uint8_t contexts, uint8_t marks)
{
    uint8_t result = 0;
    for (unsigned context = 0; context < CONTEXTS; context++)
        if (contexts & 1U << context)
            result |= (uint8_t)(1U << (context | marks));
    return result;
}

/* The contexts that an edge's calls may be made in. Above "f@1" there is always an "f". */
static uint8_t contexts_above(const struct profile *graph, const uint8_t *marks,
                              const uint8_t *contexts, struct edge edge)
{
    uint8_t above = edge.caller == NO_ID ? AT_ROOT : contexts[edge.caller];
    struct str name = profile_name(graph, edge.callee), plain = name_without_depth(name);
    uint32_t outer = plain.size < name.size ? profile_find_function(graph, plain) : NO_ID;
    return outer == NO_ID ? above : with_marks(above, marks[outer] & marks[edge.callee]);
}

/* For each function, the contexts that it may run in. Release the result with free(). */
static uint8_t *find_contexts(const struct profile *graph, const uint8_t *marks, const bool *called)
{
    uint8_t *contexts = xcalloc(graph->functions.count, sizeof *contexts);
    for (size_t function = 0; function < graph->functions.count; function++)
        contexts[function] = called[function] ? 0 : with_marks(AT_ROOT, marks[function]);
    /* Files list callers first or callees first, so the passes go each way in turn. */
    for (bool grew = true, forward = true; grew; forward = !forward) {
        grew = false;
        for (size_t i = 0; i < graph->edges.count; i++) {
            struct edge edge = graph->edges.items[forward ? i : graph->edges.count - 1 - i];
            uint8_t more =
                with_marks(contexts_above(graph, marks, contexts, edge), marks[edge.callee]);
            grew |= (more & ~contexts[edge.callee]) != 0;
            contexts[edge.callee] |= more;
        }
    }
    return contexts;
}

/* An inclusive value counts where a call enters the part, and is taken off where one leaves it.
 * Calls count wherever the callee is in the part. */
static void add_edge(const struct summary *summary, uint8_t above, uint8_t marks,
                     const int64_t *values, bool is_self_call, struct bounds *bounds)
{
    for (size_t i = 0; i < summary->profile->metric_count; i++) {
        bool is_calls = (int)i == summary->calls_metric;
        double low = INFINITY, high = -INFINITY;
        for (unsigned context = 0; context < CONTEXTS; context++) {
            if (above && !(above & 1U << context))
                continue;
            int sign = ((context | marks) == MARK_FOCUSED) - (!is_calls && context == MARK_FOCUSED);
            low = fmin(low, sign * (double)values[i]);
            high = fmax(high, sign * (double)values[i]);
        }
        if (is_calls || !is_self_call)
            add_range(&bounds[i], low, high);
    }
}

static void add_up_graph(const struct summary *summary, const uint8_t *marks, struct bounds *bounds)
{
    const struct profile *graph = summary->profile;
    bool *called = xcalloc(graph->functions.count, sizeof *called);
    vector_each (edge, &graph->edges)
        called[edge->callee] |= edge->caller != edge->callee;
    uint8_t *contexts = find_contexts(graph, marks, called);
    for (size_t row = 0; row < graph->edges.count; row++) {
        struct edge edge = graph->edges.items[row];
        add_edge(summary, contexts_above(graph, marks, contexts, edge), marks[edge.callee],
                 profile_values(graph, row), edge.caller == edge.callee, bounds);
    }
    vector_each (function, &summary->functions)
        if (!called[*function])
            add_edge(summary, AT_ROOT, marks[*function], summary_inclusive(summary, *function),
                     false, bounds);
    free(contexts);
    free(called);
}

struct error *bounds_of_part(const struct profile *profile, const uint8_t *marks,
                             struct bounds *bounds)
{
    memset(bounds, 0, profile->metric_count * sizeof *bounds);
    struct summary summary;
    struct error *error = summary_init(&summary, profile);
    if (!error && profile->shape == PROFILE_TREE)
        add_up_tree(profile, marks, bounds);
    else if (!error)
        add_up_graph(&summary, marks, bounds);
    summary_deinit(&summary);
    return error;
}
