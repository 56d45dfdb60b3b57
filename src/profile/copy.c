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

uint32_t *profile_copy_functions(struct profile *to, const struct profile *from)
{
    uint32_t *ids = xcalloc(from->functions.count, sizeof *ids);
    for (size_t i = 0; i < from->functions.count; i++) {
        const struct function *function = &from->functions.items[i];
        ids[i] = profile_function(to, function->name);
        if (function->file.size)
            profile_place_function(to, ids[i], function->file, function->line);
    }
    return ids;
}

static uint32_t translate(const uint32_t *ids, uint32_t id)
{
    return id == NO_ID ? NO_ID : ids[id];
}

/* Only the chains of wanted samples are copied. */
static uint32_t *copy_nodes(struct profile *to, const struct profile *from,
                            const uint32_t *functions, const bool *wanted)
{
    const struct node *nodes = from->nodes.items;
    bool *needed = xcalloc(from->nodes.count, sizeof *needed);
    for (size_t i = 0; i < from->samples.count; i++) {
        if (wanted && !wanted[i])
            continue;
        for (uint32_t at = from->samples.items[i].node; at != NO_ID && !needed[at];
             at = nodes[at].parent)
            needed[at] = true;
    }
    uint32_t *ids = xcalloc(from->nodes.count, sizeof *ids);
    for (size_t i = 0; i < from->nodes.count; i++)
        if (needed[i])
            ids[i] =
                profile_node(to, translate(ids, nodes[i].parent), functions[nodes[i].function]);
    free(needed);
    return ids;
}

static uint32_t *copy_label_sets(struct profile *to, const struct profile *from)
{
    uint32_t *ids = xcalloc(from->label_sets.count, sizeof *ids);
    for (size_t i = 0; i < from->label_sets.count; i++) {
        const struct label_set *set = &from->label_sets.items[i];
        ids[i] = profile_label_set(to, set->labels, set->count);
    }
    return ids;
}

struct error *profile_copy_rows(struct profile *to, const struct profile *from, const bool *wanted)
{
    int columns[PROFILE_MAX_METRICS] = {0};
    for (size_t i = 0; i < to->metric_count; i++)
        columns[i] = profile_find_metric(from, to->metrics[i].name);
    uint32_t *functions = profile_copy_functions(to, from);
    uint32_t *nodes = copy_nodes(to, from, functions, wanted);
    uint32_t *label_sets = copy_label_sets(to, from);

    bool fits = true;
    for (size_t row = 0; fits && row < profile_row_count(from); row++) {
        if (wanted && !wanted[row])
            continue;
        int64_t values[PROFILE_MAX_METRICS];
        for (size_t i = 0; i < to->metric_count; i++)
            values[i] = profile_values(from, row)[columns[i]];
        if (from->shape == PROFILE_TREE) {
            struct sample old = from->samples.items[row];
            struct sample sample = {nodes[old.node], label_sets[old.label_set]};
            fits = profile_add_sample(to, sample, values);
        } else {
            struct edge old = from->edges.items[row];
            struct edge edge = {translate(functions, old.caller), functions[old.callee]};
            fits = profile_add_edge(to, edge, values);
        }
    }
    free(label_sets);
    free(nodes);
    free(functions);
    return fits ? NULL : profile_overflow();
}

struct error *profile_copy(const struct profile *profile, struct profile *copy)
{
    profile_init_like(copy, profile, profile->shape);
    return profile_copy_rows(copy, profile, NULL);
}
