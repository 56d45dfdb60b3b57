#include "profile/copy.h"

#include <errno.h>

struct error *profile_overflow(void)
{
    return error_coded(EOVERFLOW,
                       "the values add up to more than 64 bits hold; is a file damaged?");
}

void profile_init_like(struct profile *copy, const struct profile *profile,
                       enum profile_shape shape)
{
    profile_init(copy, shape);
    copy->estimated = profile->estimated;
    copy->runs = profile->runs;
    copy->start_ns = profile->start_ns;
    copy->duration_ns = profile->duration_ns;
    copy->period_ns = profile->period_ns;
    for (size_t i = 0; i < profile->metric_count; i++)
        profile_add_metric(copy, profile->metrics[i].name, profile->metrics[i].unit);
    vector_each (fact, &profile->facts)
        profile_set_fact(copy, fact->key, fact->value);
    vector_each (note, &profile->notes)
        profile_add_note(copy, *note);
}

static uint32_t copy_function(struct profile *to, const struct function *function)
{
    uint32_t id = profile_function(to, function->name);
    if (function->file.size)
        profile_place_function(to, id, function->file, function->line);
    return id;
}

void profile_copy_functions(struct profile *to, const struct profile *from)
{
    vector_each (function, &from->functions)
        copy_function(to, function);
}

/* Functions, nodes and label sets are copied when a row first needs them. Each map gives the new
 * index for an old one, or NO_ID if it hasn't been copied yet. */
struct copier {
    struct profile *to;
    const struct profile *from;
    uint32_t *functions, *nodes, *label_sets;
    VECTOR(uint32_t) new_nodes;
};

static uint32_t *new_map(size_t count)
{
    return memset(xcalloc(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static uint32_t map_function(struct copier *copier, uint32_t old)
{
    if (old == NO_ID)
        return NO_ID;
    if (copier->functions[old] == NO_ID)
        copier->functions[old] = copy_function(copier->to, &copier->from->functions.items[old]);
    return copier->functions[old];
}

static uint32_t map_node(struct copier *copier, uint32_t old)
{
    const struct node *nodes = copier->from->nodes.items;
    for (; old != NO_ID && copier->nodes[old] == NO_ID; old = nodes[old].parent)
        vector_push(&copier->new_nodes, old);
    uint32_t node = old == NO_ID ? NO_ID : copier->nodes[old];
    while (copier->new_nodes.count) {
        old = copier->new_nodes.items[--copier->new_nodes.count];
        node = profile_node(copier->to, node, map_function(copier, nodes[old].function));
        copier->nodes[old] = node;
    }
    return node;
}

static uint32_t map_label_set(struct copier *copier, uint32_t old)
{
    const struct label_set *set = &copier->from->label_sets.items[old];
    if (copier->label_sets[old] == NO_ID)
        copier->label_sets[old] = profile_label_set(copier->to, set->labels, set->count);
    return copier->label_sets[old];
}

static bool copy_row(struct copier *copier, size_t row, const int64_t *values)
{
    if (copier->from->shape == PROFILE_TREE) {
        struct sample sample = copier->from->samples.items[row];
        sample.node = map_node(copier, sample.node);
        sample.label_set = map_label_set(copier, sample.label_set);
        return profile_add_sample(copier->to, sample, values);
    }
    struct edge edge = copier->from->edges.items[row];
    edge.caller = map_function(copier, edge.caller);
    edge.callee = map_function(copier, edge.callee);
    return profile_add_edge(copier->to, edge, values);
}

struct error *profile_copy_rows(struct profile *to, const struct profile *from, const bool *wanted)
{
    int columns[PROFILE_MAX_METRICS] = {0};
    for (size_t i = 0; i < to->metric_count; i++)
        columns[i] = profile_find_metric(from, to->metrics[i].name);
    struct copier copier = {
        .to = to,
        .from = from,
        .functions = new_map(from->functions.count),
        .nodes = new_map(from->nodes.count),
        .label_sets = new_map(from->label_sets.count),
    };
    bool fits = true;
    for (size_t row = 0; fits && row < profile_row_count(from); row++) {
        if (wanted && !wanted[row])
            continue;
        int64_t values[PROFILE_MAX_METRICS];
        for (size_t i = 0; i < to->metric_count; i++)
            values[i] = profile_values(from, row)[columns[i]];
        fits = copy_row(&copier, row, values);
    }
    vector_deinit(&copier.new_nodes);
    free(copier.label_sets);
    free(copier.nodes);
    free(copier.functions);
    return fits ? NULL : profile_overflow();
}

struct error *profile_copy(const struct profile *profile, struct profile *copy)
{
    profile_init_like(copy, profile, profile->shape);
    profile_copy_functions(copy, profile);
    return profile_copy_rows(copy, profile, NULL);
}
