#include "formats/io/thread_stacks.h"

#include "formats/io/limits.h"
#include "formats/io/stack_builder.h"

void thread_stacks_init(struct profile *profile)
{
    profile_init(profile, PROFILE_TREE);
    profile_add_metric(profile, METRIC_SAMPLES, UNIT_COUNT);
}

uint32_t thread_stacks_labels(struct profile *profile, struct thread_labels labels)
{
    if (profile->label_sets.count > MAX_LABELLED_THREADS && labels.tid.size) {
        profile_add_note(profile, STR("the log has so many threads that its later stacks have no "
                                      "pid or tid label"));
        labels = (struct thread_labels){.name = labels.name};
    }
    struct label set[3];
    size_t count = 0;
    if (labels.pid.size)
        set[count++] = (struct label){STR("pid"), labels.pid};
    if (labels.name.size)
        set[count++] = (struct label){STR("thread"), labels.name};
    if (labels.tid.size)
        set[count++] = (struct label){STR("tid"), labels.tid};
    return profile_label_set(profile, set, count);
}

uint32_t thread_stacks_truncated(struct profile *profile, struct str reason)
{
    char *name = xasprintf("[truncated: %.*s]", STR_ARG(reason));
    uint32_t function = profile_function(profile, str_of(name));
    free(name);
    return function;
}

uint32_t thread_stacks_idle(struct profile *profile)
{
    return profile_function(profile, STR("[idle]"));
}

struct error *thread_stacks_add(struct profile *profile, function_chain *leaf_first,
                                uint32_t label_set, int64_t count)
{
    uint32_t *frames = leaf_first->items;
    for (size_t low = 0, high = leaf_first->count; low + 1 < high; low++, high--) {
        uint32_t frame = frames[low];
        frames[low] = frames[high - 1];
        frames[high - 1] = frame;
    }
    struct error *error = add_stack(profile, leaf_first, label_set, &count);
    leaf_first->count = 0;
    return error;
}
