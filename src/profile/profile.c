#include "profile/profile.h"

#include <assert.h>

void profile_init(struct profile *profile, enum profile_shape shape)
{
    *profile = (struct profile){.shape = shape, .runs = 1};
    profile_label_set(profile, NULL, 0);
    profile_add_module(profile, &(struct profile_module){0});
}

void profile_deinit(struct profile *profile)
{
    vector_deinit(&profile->functions);
    vector_deinit(&profile->modules);
    vector_deinit(&profile->locations);
    vector_deinit(&profile->nodes);
    vector_deinit(&profile->samples);
    vector_deinit(&profile->label_sets);
    vector_deinit(&profile->edges);
    vector_deinit(&profile->values);
    time_log_deinit(&profile->log);
    vector_deinit(&profile->facts);
    vector_deinit(&profile->notes);
    string_table_deinit(&profile->function_names);
    string_table_deinit(&profile->strings);
    string_table_deinit(&profile->label_keys);
    string_table_deinit(&profile->source_paths);
    vector_deinit(&profile->first_namesakes);
    vector_deinit(&profile->function_links);
    vector_deinit(&profile->source_digests);
    id_map_deinit(&profile->module_ids);
    id_map_deinit(&profile->function_ids);
    id_map_deinit(&profile->location_ids);
    id_map_deinit(&profile->node_ids);
    id_map_deinit(&profile->row_ids);
    arena_deinit(&profile->arena);
}

static struct str keep(struct profile *profile, struct str text)
{
    return string_table_keep(&profile->strings, text);
}

size_t profile_add_metric(struct profile *profile, struct str name, enum unit unit)
{
    assert(profile->metric_count < PROFILE_MAX_METRICS && profile->values.count == 0);
    profile->metrics[profile->metric_count] = (struct metric){keep(profile, name), unit};
    return profile->metric_count++;
}

int profile_find_metric(const struct profile *profile, struct str name)
{
    for (size_t i = 0; i < profile->metric_count; i++)
        if (str_equal(profile->metrics[i].name, name))
            return (int)i;
    return -1;
}

uint32_t profile_node_at(struct profile *profile, uint32_t parent, uint32_t location)
{
    uint32_t fresh = (uint32_t)profile->nodes.count;
    uint32_t id = id_map_intern(&profile->node_ids, id_pair(parent, location), fresh);
    if (id == fresh)
        vector_push(&profile->nodes,
                    (struct node){parent, profile->locations.items[location].function, location});
    return id;
}

uint32_t profile_node(struct profile *profile, uint32_t parent, uint32_t function)
{
    return profile_node_at(profile, parent, profile_bare_location(profile, function));
}

struct str run_state_name(enum run_state state)
{
    static const char *const names[] = {"", "running", "waiting"};
    return str_of(names[state]);
}

static int compare_labels(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    int order = str_compare(a->key, b->key);
    return order ? order : str_compare(a->value, b->value);
}

uint32_t profile_label_set(struct profile *profile, const struct label *labels, size_t count)
{
    VECTOR(struct label) kept = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&kept,
                    (struct label){keep(profile, labels[i].key), keep(profile, labels[i].value)});
    vector_sort(&kept, compare_labels);

    /* Each distinct string is stored only once, so equal sets hold equal pointers, and can be
     * compared byte for byte. */
    struct str bytes = {(const char *)kept.items, count * sizeof *kept.items};
    uint32_t id = string_table_intern(&profile->label_keys, bytes);
    if (id == profile->label_sets.count)
        vector_push(&profile->label_sets,
                    (struct label_set){arena_copy(&profile->arena, bytes.data, bytes.size), count});
    vector_deinit(&kept);
    return id;
}

bool profile_add_to_row(struct profile *profile, size_t row, const int64_t *values)
{
    size_t start = row * profile->metric_count;
    if (start == profile->values.count) {
        for (size_t i = 0; i < profile->metric_count; i++)
            vector_push(&profile->values, values[i]);
        return true;
    }
    int64_t *sums = &profile->values.items[start];
    bool overflowed = false;
    for (size_t i = 0; i < profile->metric_count; i++)
        overflowed |= __builtin_add_overflow(sums[i], values[i], &sums[i]);
    return !overflowed;
}

uint32_t profile_sample_row(struct profile *profile, struct sample sample)
{
    assert(profile->shape == PROFILE_TREE && sample.node != NO_ID);
    uint32_t fresh = (uint32_t)profile->samples.count;
    uint64_t key = id_pair(sample.node, sample.label_set << 2 | sample.state);
    uint32_t row = id_map_intern(&profile->row_ids, key, fresh);
    if (row == fresh) {
        vector_push(&profile->samples, sample);
        for (size_t i = 0; i < profile->metric_count; i++)
            vector_push(&profile->values, 0);
    }
    return row;
}

bool profile_add_sample(struct profile *profile, struct sample sample, const int64_t *values)
{
    return profile_add_to_row(profile, profile_sample_row(profile, sample), values);
}

bool profile_add_timed_sample(struct profile *profile, struct sample sample, const int64_t *values,
                              struct time_run run)
{
    run.sample = profile_sample_row(profile, sample);
    (run.count ? time_log_add_sampled : time_log_add)(&profile->log, run);
    return profile_add_to_row(profile, run.sample, values);
}

bool profile_add_edge(struct profile *profile, struct edge edge, const int64_t *values)
{
    assert(profile->shape == PROFILE_GRAPH);
    uint32_t fresh = (uint32_t)profile->edges.count;
    uint32_t row = id_map_intern(&profile->row_ids, id_pair(edge.caller, edge.callee), fresh);
    if (row == fresh)
        vector_push(&profile->edges, edge);
    return profile_add_to_row(profile, row, values);
}

uint32_t profile_find_edge(const struct profile *profile, struct edge edge)
{
    return id_map_get(&profile->row_ids, id_pair(edge.caller, edge.callee));
}

struct str label_set_value(const struct label_set *set, struct str key)
{
    for (size_t i = 0; i < set->count; i++)
        if (str_equal(set->labels[i].key, key))
            return set->labels[i].value;
    return STR("");
}

struct str profile_fact(const struct profile *profile, struct str key)
{
    return label_set_value(&(struct label_set){profile->facts.items, profile->facts.count}, key);
}

void profile_set_fact(struct profile *profile, struct str key, struct str value)
{
    vector_each (fact, &profile->facts) {
        if (str_equal(fact->key, key)) {
            fact->value = keep(profile, value);
            return;
        }
    }
    vector_push(&profile->facts, (struct label){keep(profile, key), keep(profile, value)});
}

void profile_add_note(struct profile *profile, struct str note)
{
    vector_each (known, &profile->notes)
        if (str_equal(*known, note))
            return;
    vector_push(&profile->notes, keep(profile, note));
}

void profile_location_chain(const struct profile *profile, uint32_t node, location_chain *chain)
{
    const struct node *nodes = profile->nodes.items;
    size_t depth = 0;
    for (uint32_t at = node; at != NO_ID; at = nodes[at].parent)
        depth++;
    vector_reserve(chain, depth);
    chain->count = depth;
    for (uint32_t at = node; depth > 0; at = nodes[at].parent)
        chain->items[--depth] = nodes[at].location;
}

void profile_chain(const struct profile *profile, uint32_t node, function_chain *chain)
{
    profile_location_chain(profile, node, chain);
    vector_each (frame, chain)
        *frame = profile->locations.items[*frame].function;
}
