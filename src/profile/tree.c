#include "profile/tree.h"

#include "profile/copy.h"

int64_t *tree_self_values(const struct profile *tree)
{
    size_t width = tree->metric_count;
    int64_t *values = xcalloc(tree->nodes.count * width, sizeof *values);
    for (size_t row = 0; row < tree->samples.count; row++)
        for (size_t i = 0; i < width; i++)
            values[tree->samples.items[row].node * width + i] += profile_values(tree, row)[i];
    return values;
}

int64_t *tree_inclusive_values(const struct profile *tree)
{
    size_t width = tree->metric_count;
    int calls = profile_find_metric(tree, METRIC_CALLS);
    int64_t *values = tree_self_values(tree);
    for (size_t node = tree->nodes.count; node-- > 0;) {
        uint32_t parent = tree->nodes.items[node].parent;
        for (size_t i = 0; parent != NO_ID && i < width; i++)
            if ((int)i != calls)
                values[parent * width + i] += values[node * width + i];
    }
    return values;
}

struct child_links {
    uint32_t first_child, next_sibling;
};

/* Returns an entry for each node, and one extra entry at the end, whose children are the roots. */
static struct child_links *link_children(const struct profile *tree)
{
    size_t count = tree->nodes.count;
    struct child_links *links = xreallocarray(NULL, count + 1, sizeof *links);
    memset(links, 0xff, (count + 1) * sizeof *links);
    for (uint32_t node = 0; node < count; node++) {
        uint32_t parent = tree->nodes.items[node].parent;
        struct child_links *above = &links[parent == NO_ID ? count : parent];
        links[node].next_sibling = above->first_child;
        above->first_child = node;
    }
    return links;
}

/* Walks without recursing, since a chain may be a million frames deep. */
uint32_t *tree_count_repeats(const struct profile *tree, const uint32_t *keys, size_t key_count)
{
    struct child_links *links = link_children(tree);
    uint32_t *on_stack = xcalloc(key_count, sizeof *on_stack);
    uint32_t *repeats = xcalloc(tree->nodes.count, sizeof *repeats);
    for (uint32_t at = links[tree->nodes.count].first_child; at != NO_ID;) {
        repeats[at] = on_stack[keys[at]]++;
        uint32_t next = links[at].first_child;
        for (; next == NO_ID && at != NO_ID; at = tree->nodes.items[at].parent) {
            on_stack[keys[at]]--;
            next = links[at].next_sibling;
        }
        at = next;
    }
    free(on_stack);
    free(links);
    return repeats;
}

uint32_t *tree_recursion_depths(const struct profile *tree)
{
    uint32_t *functions = xcalloc(tree->nodes.count, sizeof *functions);
    for (size_t node = 0; node < tree->nodes.count; node++)
        functions[node] = tree->nodes.items[node].function;
    uint32_t *depths = tree_count_repeats(tree, functions, tree->functions.count);
    free(functions);
    return depths;
}

struct error *profile_check_range(const struct profile *profile)
{
    uint64_t magnitudes[PROFILE_MAX_METRICS] = {0};
    for (size_t row = 0; row < profile_row_count(profile); row++) {
        for (size_t i = 0; i < profile->metric_count; i++) {
            int64_t value = profile_values(profile, row)[i];
            magnitudes[i] += value < 0 ? -(uint64_t)value : (uint64_t)value;
            if (magnitudes[i] > INT64_MAX)
                return profile_overflow();
        }
    }
    return NULL;
}
