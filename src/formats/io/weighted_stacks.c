#include "formats/io/weighted_stacks.h"

#include "base/text.h"
#include "formats/io/deep_stacks.h"
#include "profile/metric.h"
#include "profile/shape.h"

struct error *weighted_stacks_of(const struct profile *profile, const struct write_options *options,
                                 struct profile *tree, size_t *metric)
{
    struct error *error = profile_to_reduced_tree(profile, GRAIN_FUNCTIONS, tree);
    if (!error)
        error = profile_pick_metric(tree, options->metric, metric);
    if (error)
        return error;
    if (deep_stacks_shorten(tree, UINT64_MAX))
        warnings_add(options->warnings, "%s", DEEP_STACKS_NOTE);
    size_t negative = 0;
    for (size_t i = 0; i < tree->samples.count; i++)
        negative += profile_values(tree, i)[*metric] < 0;
    if (negative)
        warnings_add(options->warnings,
                     "left out %zu stack%s with a negative value, which this format cannot hold",
                     negative, plural(negative));
    return NULL;
}
