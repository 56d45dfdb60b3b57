#include "profile/activity.h"

#include "profile/tree.h"

struct activity_counts profile_activity(const struct profile *profile)
{
    struct activity_counts activity = {0};
    int metric = profile_find_metric(profile, METRIC_SAMPLES);
    for (size_t row = 0; metric >= 0 && row < profile->samples.count; row++) {
        struct sample sample = profile->samples.items[row];
        int64_t count = profile_values(profile, row)[metric];
        if (sample.state == RUN_STATE_UNKNOWN)
            activity.unknown += count;
        else if (sample.state == RUN_STATE_RUNNING)
            activity.running += count;
        else
            activity.waiting += count;
        if (label_set_value(&profile->label_sets.items[sample.label_set], LABEL_IDLE).size)
            activity.idle += count;
    }
    return activity;
}

int64_t *tree_running_samples(const struct profile *tree)
{
    int metric = profile_find_metric(tree, METRIC_SAMPLES);
    int64_t *by_node = xcalloc(tree->nodes.count, sizeof *by_node);
    for (size_t row = 0; row < tree->samples.count; row++)
        if (tree->samples.items[row].state == RUN_STATE_RUNNING)
            by_node[tree->samples.items[row].node] += profile_values(tree, row)[metric];

    int64_t *by_function = xcalloc(tree->functions.count, sizeof *by_function);
    uint32_t *depths = tree_recursion_depths(tree);
    for (size_t i = tree->nodes.count; i-- > 0;) {
        struct node node = tree->nodes.items[i];
        if (node.parent != NO_ID)
            by_node[node.parent] += by_node[i];
        if (depths[i] == 0)
            by_function[node.function] += by_node[i];
    }
    free(depths);
    free(by_node);
    return by_function;
}
