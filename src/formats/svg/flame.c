#include "formats/svg/flame.h"

#include <math.h>

#include "profile/tree.h"

struct sibling {
    uint32_t node, parent;
    double width;
};

/* Roots first, then by parent, so that each frame is placed before its callees. */
static int compare_siblings(const void *left, const void *right)
{
    const struct sibling *a = left, *b = right;
    if (a->parent != b->parent)
        return a->parent == NO_ID ? -1 : b->parent == NO_ID ? 1 : COMPARE(a->parent, b->parent);
    return a->width != b->width ? COMPARE(b->width, a->width) : COMPARE(a->node, b->node);
}

/* Leaves each frame's width in the metric's own unit, and returns the sum of the roots'. */
static double add_up(struct flame *flame, const struct profile *tree, size_t metric)
{
    double whole = 0;
    for (size_t i = 0; i < tree->samples.count; i++)
        flame->frames[tree->samples.items[i].node].value += profile_values(tree, i)[metric];

    for (size_t node = 0; node < tree->nodes.count; node++) {
        struct flame_frame *frame = &flame->frames[node];
        frame->width = fabs((double)frame->value);
        whole += frame->width;
        flame->has_negatives |= frame->value < 0;
        flame->total += frame->value;
    }

    for (size_t node = tree->nodes.count; node--;) {
        uint32_t parent = tree->nodes.items[node].parent;
        if (parent != NO_ID) {
            flame->frames[parent].width += flame->frames[node].width;
            flame->frames[parent].value += flame->frames[node].value;
        }
    }
    return whole;
}

static void place(struct flame *flame, const struct profile *tree, double whole)
{
    VECTOR(struct sibling) order = {0};
    for (uint32_t node = 0; node < tree->nodes.count; node++)
        vector_push(&order, (struct sibling){node, tree->nodes.items[node].parent,
                                             flame->frames[node].width});
    vector_sort(&order, compare_siblings);

    uint32_t parent = NO_ID, depth = 0;
    double next = 0;
    vector_each (sibling, &order) {
        if (sibling->parent != parent) {
            parent = sibling->parent;
            next = flame->frames[parent].start;
            depth = flame->frames[parent].depth + 1;
        }
        struct flame_frame *frame = &flame->frames[sibling->node];
        frame->width /= whole;
        frame->start = next;
        frame->depth = depth;
        next += frame->width;
    }
    vector_deinit(&order);
}

struct error *flame_init(struct flame *flame, const struct profile *tree, size_t metric)
{
    *flame = (struct flame){.frames = xcalloc(tree->nodes.count, sizeof *flame->frames)};
    struct error *error = profile_check_range(tree);
    if (error)
        return error;
    double whole = add_up(flame, tree, metric);
    if (whole > 0)
        place(flame, tree, whole);
    return NULL;
}

void flame_deinit(struct flame *flame)
{
    free(flame->frames);
}
