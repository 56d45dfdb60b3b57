#include "formats/io/deep_stacks.h"

#include "formats/io/limits.h"

enum {
    HARMLESS_FRAMES = 4 * 1000 * 1000,
    DEEPEST_WHOLE = 1000,
    SHALLOWEST_LIMIT = 7,
    MOST_KEPT_AT_EACH_END = 50,
    NO_LIMIT = 0,
};

static uint32_t *find_depths(const struct profile *tree)
{
    uint32_t *depths = xcalloc(tree->nodes.count, sizeof *depths);
    for (size_t node = 0; node < tree->nodes.count; node++) {
        uint32_t parent = tree->nodes.items[node].parent;
        depths[node] = parent == NO_ID ? 1 : depths[parent] + 1;
    }
    return depths;
}

static uint32_t kept_at_each_end(uint32_t limit)
{
    uint32_t half = (limit - 1) / 2;
    return half < MOST_KEPT_AT_EACH_END ? half : MOST_KEPT_AT_EACH_END;
}

static uint64_t frames_within(const struct profile *tree, const uint32_t *depths, uint32_t limit)
{
    uint64_t frames = 0;
    vector_each (sample, &tree->samples)
        frames +=
            depths[sample->node] > limit ? 2 * kept_at_each_end(limit) + 1 : depths[sample->node];
    return frames;
}

/* The depth past which a stack is shortened. */
static uint32_t choose_limit(const struct profile *tree, const uint32_t *depths,
                             uint64_t most_frames)
{
    uint64_t whole = frames_within(tree, depths, UINT32_MAX);
    if (whole <= HARMLESS_FRAMES && whole <= most_frames &&
        whole == frames_within(tree, depths, MAX_STACK_DEPTH))
        return NO_LIMIT;
    uint32_t limit = DEEPEST_WHOLE;
    while (limit > SHALLOWEST_LIMIT && frames_within(tree, depths, limit) > most_frames)
        limit /= 2;
    return frames_within(tree, depths, limit) == whole ? NO_LIMIT : limit;
}

bool deep_stacks_are_too_large(const struct profile *tree, uint64_t most_frames)
{
    uint32_t *depths = find_depths(tree);
    uint32_t limit = choose_limit(tree, depths, most_frames);
    free(depths);
    return limit != NO_LIMIT;
}

/* The chain `onto`, continued by the last `count` frames of the chain `node`. */
static uint32_t graft(struct profile *tree, uint32_t onto, uint32_t node, uint32_t count)
{
    if (count == 0)
        return onto;
    struct node last = tree->nodes.items[node];
    return profile_node_at(tree, graft(tree, onto, last.parent, count - 1), last.location);
}

static void shorten(struct profile *tree, const uint32_t *depths, uint32_t limit)
{
    uint32_t kept = kept_at_each_end(limit);
    uint32_t *root_ends = xcalloc(tree->nodes.count, sizeof *root_ends);
    for (uint32_t node = 0; node < tree->nodes.count; node++)
        root_ends[node] = depths[node] <= kept ? node : root_ends[tree->nodes.items[node].parent];
    uint32_t mark = profile_function(tree, STR("[frames left out]"));
    vector_each (sample, &tree->samples)
        if (depths[sample->node] > limit)
            sample->node =
                graft(tree, profile_node(tree, root_ends[sample->node], mark), sample->node, kept);
    free(root_ends);
}

bool deep_stacks_shorten(struct profile *tree, uint64_t most_frames)
{
    uint32_t *depths = find_depths(tree);
    uint32_t limit = choose_limit(tree, depths, most_frames);
    if (limit != NO_LIMIT) {
        shorten(tree, depths, limit);
        profile_add_note(tree, STR(DEEP_STACKS_NOTE));
    }
    free(depths);
    return limit != NO_LIMIT;
}
