#include "profile/key_sums.h"

#include "profile/tree.h"

struct key_sums tree_sum_by(const struct profile *tree, const uint32_t *keys, size_t key_count)
{
    size_t width = tree->metric_count;
    int calls = profile_find_metric(tree, METRIC_CALLS);
    struct key_sums sums = {xcalloc(key_count * width, sizeof(int64_t)),
                            xcalloc(key_count * width, sizeof(int64_t))};
    uint32_t *repeats = tree_count_repeats(tree, keys, key_count);
    int64_t *self = tree_self_values(tree), *inclusive = tree_inclusive_values(tree);
    for (size_t node = 0; node < tree->nodes.count; node++) {
        for (size_t i = 0; i < width; i++) {
            sums.self[keys[node] * width + i] += self[node * width + i];
            if ((int)i == calls || repeats[node] == 0)
                sums.inclusive[keys[node] * width + i] += inclusive[node * width + i];
        }
    }
    free(inclusive);
    free(self);
    free(repeats);
    return sums;
}

void key_sums_deinit(struct key_sums *sums)
{
    free(sums->inclusive);
    free(sums->self);
}
