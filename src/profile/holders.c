#include "profile/holders.h"

/* One for each node. */
struct branch {
    struct holder holder; /* its bytes include all below it */
    int64_t own_bytes, type_bytes;
    uint32_t largest, second; /* children */
    bool is_group;            /* it stands for several values */
    bool is_split;            /* its children are named in its place */
};

bool profile_is_heap(const struct profile *profile)
{
    return profile->shape == PROFILE_TREE && profile_find_metric(profile, METRIC_HELD) == 0 &&
           profile_find_metric(profile, METRIC_VALUES) == 1;
}

static struct str path_of(const struct profile *heap, uint32_t node)
{
    return profile_name(heap, heap->nodes.items[node].function);
}

static struct str label_of(const struct profile *heap, size_t sample, struct str key)
{
    return label_set_value(&heap->label_sets.items[heap->samples.items[sample].label_set], key);
}

static void add_totals(const struct profile *heap, int64_t sign, struct string_table *classes,
                       struct holders *holders)
{
    for (size_t i = 0; i < heap->samples.count; i++) {
        const int64_t *values = profile_values(heap, i);
        struct str path = path_of(heap, heap->samples.items[i].node);
        holders->used += sign * values[0];
        holders->explained += str_equal(path, HOLDER_UNEXPLAINED) ? 0 : sign * values[0];
        struct str class = label_of(heap, i, LABEL_CLASS);
        if (!class.size)
            continue;
        uint32_t id = string_table_intern(classes, class);
        if (id == holders->classes.count)
            vector_push(&holders->classes, (struct holder){.path = class});
        holders->classes.items[id].bytes += sign * values[0];
        holders->classes.items[id].count += sign * values[1];
    }
}

static struct branch *make_branches(const struct profile *heap)
{
    struct branch *branches = xcalloc(heap->nodes.count + 1, sizeof *branches);
    for (uint32_t node = 0; node < heap->nodes.count; node++)
        branches[node] =
            (struct branch){.holder.path = path_of(heap, node), .largest = NO_ID, .second = NO_ID};
    for (size_t i = 0; i < heap->samples.count; i++) {
        struct branch *branch = &branches[heap->samples.items[i].node];
        const int64_t *values = profile_values(heap, i);
        struct str class = label_of(heap, i, LABEL_CLASS);
        struct str type = class.size ? class : label_of(heap, i, LABEL_TYPE);
        branch->own_bytes += values[0];
        branch->holder.count += values[1];
        branch->is_group = branch->holder.count > 1;
        branch->holder.shared_with = label_of(heap, i, LABEL_SHARED_WITH);
        if (values[1] && values[0] > branch->type_bytes) {
            branch->holder.type = type;
            branch->type_bytes = values[0];
        }
    }
    return branches;
}

/* A path may have moved in the tree, when it gained or lost a second holder, so nodes are matched
 * by their paths. What is gone is taken from the nearest holder that is still there. */
static void subtract(const struct profile *heap, const struct profile *before,
                     struct branch *branches)
{
    uint32_t *largest = xreallocarray(NULL, heap->functions.count + 1, sizeof *largest);
    memset(largest, 0xff, heap->functions.count * sizeof *largest);
    for (uint32_t node = 0; node < heap->nodes.count; node++) {
        uint32_t *best = &largest[heap->nodes.items[node].function];
        if (*best == NO_ID || branches[node].own_bytes > branches[*best].own_bytes)
            *best = node;
    }
    for (size_t i = 0; i < before->samples.count; i++) {
        uint32_t own = before->samples.items[i].node;
        for (uint32_t node = own; node != NO_ID; node = before->nodes.items[node].parent) {
            uint32_t function = profile_find_function(heap, path_of(before, node));
            if (function == NO_ID || largest[function] == NO_ID ||
                str_equal(path_of(before, node), HOLDER_SMALL))
                continue;
            branches[largest[function]].own_bytes -= profile_values(before, i)[0];
            branches[largest[function]].holder.count -=
                node == own ? profile_values(before, i)[1] : 0;
            break;
        }
    }
    free(largest);
}

static void add_up(const struct profile *heap, struct branch *branches)
{
    for (uint32_t node = (uint32_t)heap->nodes.count; node--;) {
        int64_t bytes = branches[node].holder.bytes += branches[node].own_bytes;
        if (heap->nodes.items[node].parent == NO_ID)
            continue;
        struct branch *parent = &branches[heap->nodes.items[node].parent];
        parent->holder.bytes += bytes;
        if (parent->largest == NO_ID || bytes > branches[parent->largest].holder.bytes) {
            parent->second = parent->largest;
            parent->largest = node;
        } else if (parent->second == NO_ID || bytes > branches[parent->second].holder.bytes) {
            parent->second = node;
        }
    }
}

static size_t count_steps(struct str path)
{
    size_t count = 0;
    for (size_t i = 0; i < path.size; i++)
        count += path.data[i] == '[' || path.data[i] == '>';
    return count;
}

/* The holder to name is the last single value on the way to the bulk of the memory. An array of
 * like things is one holder, and a container of unlike services is several. */
static bool should_split(const struct branch *branches, const struct branch *branch)
{
    if (branch->is_group || branch->largest == NO_ID)
        return false;
    const struct branch *child = &branches[branch->largest];
    struct str path = child->holder.path, rest = str_drop(path, branch->holder.path.size);
    if (child->holder.bytes < branch->holder.bytes / 5 || str_equal(path, HOLDER_SMALL) ||
        str_contains(rest, HOLDER_REPEATS))
        return false;
    if (child->is_group || str_ends_with(rest, STR("*]")) || str_ends_with(rest, STR("{internal}")))
        return count_steps(rest) > 2;
    if (!str_starts_with(rest, STR("[")) || child->holder.bytes > branch->holder.bytes / 4 * 3)
        return true;
    return branch->second != NO_ID &&
           !str_equal(child->holder.type, branches[branch->second].holder.type);
}

static int compare_holders(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : str_compare(a->path, b->path);
}

static void sort_and_trim(holder_list *list)
{
    vector_sort(list, compare_holders);
    while (list->count && vector_last(list)->bytes <= 0)
        list->count--;
}

static void choose(const struct profile *heap, struct branch *branches, struct holders *holders)
{
    for (uint32_t node = 0; node < heap->nodes.count; node++) {
        uint32_t parent = heap->nodes.items[node].parent;
        struct branch *branch = &branches[node];
        struct str path = branch->holder.path;
        if ((parent != NO_ID && !branches[parent].is_split) || str_equal(path, HOLDER_SMALL) ||
            str_equal(path, HOLDER_UNEXPLAINED))
            continue;
        if (parent != NO_ID && str_equal(branches[parent].holder.path, HOLDER_ENGINE)) {
            vector_push(&holders->engine,
                        (struct holder){.path = path, .bytes = branch->holder.bytes});
            continue;
        }
        if (str_equal(path, HOLDER_GARBAGE))
            holders->garbage = branch->holder.bytes;
        branch->is_split = str_equal(path, HOLDER_ENGINE) ||
                           (!str_equal(path, HOLDER_GARBAGE) && should_split(branches, branch));
        if (!branch->is_split)
            vector_push(&holders->program, branch->holder);
    }
}

void holders_find(const struct profile *heap, const struct profile *before, struct holders *holders)
{
    *holders = (struct holders){0};
    struct string_table classes = {0};
    struct branch *branches = make_branches(heap);
    add_totals(heap, 1, &classes, holders);
    if (before) {
        add_totals(before, -1, &classes, holders);
        subtract(heap, before, branches);
    }
    add_up(heap, branches);
    choose(heap, branches, holders);
    sort_and_trim(&holders->program);
    sort_and_trim(&holders->engine);
    sort_and_trim(&holders->classes);
    string_table_deinit(&classes);
    free(branches);
}

void holders_deinit(struct holders *holders)
{
    vector_deinit(&holders->program);
    vector_deinit(&holders->engine);
    vector_deinit(&holders->classes);
}
