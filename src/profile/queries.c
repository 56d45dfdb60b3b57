#include "profile/queries.h"

#include <ctype.h>

#include "profile/tree.h"

static bool is_identifier(struct str name)
{
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        if (!isalnum(byte) && byte != '_' && byte != ':' && byte != '\\')
            return false;
    }
    return name.size > 0;
}

bool is_query(struct str name)
{
    static const char *const drivers[] = {
        "PDO", "Pdo\\", "mysql", "SQLite3", "pg_", "curl_", "Redis", "file_get_contents", "fopen"};
    struct str function, text;
    if (!str_cut(name, STR("#"), &function, &text) || !is_identifier(function) || text.size == 0)
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
        if (str_starts_with(function, str_of(drivers[i])))
            return true;
    return str_contains(text, STR("://")) ||
           str_is_one_of(str_next_word(&text),
                         "SELECT INSERT UPDATE DELETE select insert update delete");
}

/* The top namespace, or else the class; empty for a plain function. */
static struct str layer_of(struct str name)
{
    struct str layer, rest;
    if (!str_cut(name, STR("\\"), &layer, &rest) && !str_cut(name, STR("::"), &layer, &rest))
        return STR("");
    return layer;
}

/* Whether the search for an origin goes on past this function. */
static bool is_passed(struct str name, struct str layer)
{
    return (layer.size && str_equal(layer_of(name), layer)) ||
           str_starts_with(name, STR("call_user_func")) || str_starts_with(name, STR("{closure"));
}

static void find_in_tree(const struct profile *tree, const bool *queries, struct issuers *issuers)
{
    const struct node *nodes = tree->nodes.items;
    int64_t *values = tree_inclusive_values(tree);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        if (!queries[nodes[i].function] || nodes[i].parent == NO_ID)
            continue;
        struct node caller = nodes[nodes[i].parent];
        struct str layer = layer_of(profile_name(tree, caller.function));
        uint32_t above = tree->estimated ? NO_ID : caller.parent;
        while (above != NO_ID && is_passed(profile_name(tree, nodes[above].function), layer))
            above = nodes[above].parent;
        struct issuer issuer = {nodes[i].function,
                                caller.function,
                                above == NO_ID ? NO_ID : nodes[above].function,
                                {0}};
        memcpy(issuer.values, &values[i * tree->metric_count], tree->metric_count * sizeof *values);
        vector_push(&issuers->list, issuer);
    }
    issuers->lacks_origins = tree->estimated;
    free(values);
}

/* Pairs settle the origin only if all ways into the caller's layer start at one function. */
static uint32_t sole_origin(const struct profile *graph, uint32_t caller, bool *is_open)
{
    struct str layer = layer_of(profile_name(graph, caller));
    bool *inside = xcalloc(graph->functions.count, sizeof *inside), several = false;
    inside[caller] = true;
    uint32_t origin = NO_ID;
    for (bool grew = true; grew && !several;) {
        grew = false;
        vector_each (edge, &graph->edges) {
            if (!inside[edge->callee] || edge->caller == NO_ID || inside[edge->caller])
                continue;
            if (is_passed(profile_name(graph, edge->caller), layer)) {
                grew = inside[edge->caller] = true;
            } else {
                several |= origin != NO_ID && origin != edge->caller;
                origin = edge->caller;
            }
        }
    }
    free(inside);
    *is_open |= several;
    return several ? NO_ID : origin;
}

static void find_in_graph(const struct profile *graph, const bool *queries, struct issuers *issuers)
{
    struct known_origin {
        bool is_found;
        uint32_t origin;
    } *by_caller = xcalloc(graph->functions.count, sizeof *by_caller);
    for (size_t row = 0; row < graph->edges.count; row++) {
        struct edge edge = graph->edges.items[row];
        if (!queries[edge.callee] || edge.caller == NO_ID)
            continue;
        struct known_origin *known = &by_caller[edge.caller];
        if (!known->is_found)
            *known = (struct known_origin){
                true, sole_origin(graph, edge.caller, &issuers->lacks_origins)};
        struct issuer issuer = {edge.callee, edge.caller, known->origin, {0}};
        memcpy(issuer.values, profile_values(graph, row),
               graph->metric_count * sizeof *issuer.values);
        vector_push(&issuers->list, issuer);
    }
    free(by_caller);
}

static int compare_functions(const void *left, const void *right)
{
    const struct issuer *a = left, *b = right;
    if (a->query != b->query)
        return COMPARE(a->query, b->query);
    return a->caller != b->caller ? COMPARE(a->caller, b->caller) : COMPARE(a->origin, b->origin);
}

static int compare_values(const void *left, const void *right, void *metric)
{
    const struct issuer *a = left, *b = right;
    int64_t ours = a->values[*(size_t *)metric], theirs = b->values[*(size_t *)metric];
    return a->query == b->query && ours != theirs ? COMPARE(theirs, ours) : compare_functions(a, b);
}

/* The sums fit, as a summary of the profile has been made. */
static void merge_alike(struct issuers *issuers, size_t metric_count)
{
    vector_sort(&issuers->list, compare_functions);
    size_t kept = 0;
    struct issuer *items = issuers->list.items;
    for (size_t i = 0; i < issuers->list.count; i++) {
        if (kept == 0 || compare_functions(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
            continue;
        }
        for (size_t metric = 0; metric < metric_count; metric++)
            items[kept - 1].values[metric] += items[i].values[metric];
    }
    issuers->list.count = kept;
}

struct issuers issuers_find(const struct summary *summary, size_t metric)
{
    const struct profile *profile = summary->profile;
    bool *queries = xcalloc(profile->functions.count, sizeof *queries);
    vector_each (function, &summary->functions)
        queries[*function] = is_query(profile_name(profile, *function));
    struct issuers issuers = {0};
    if (profile->shape == PROFILE_TREE)
        find_in_tree(profile, queries, &issuers);
    else
        find_in_graph(profile, queries, &issuers);
    free(queries);
    merge_alike(&issuers, profile->metric_count);
    if (issuers.list.count > 1)
        qsort_r(issuers.list.items, issuers.list.count, sizeof *issuers.list.items, compare_values,
                &metric);
    return issuers;
}
