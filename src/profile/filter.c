#include "profile/filter.h"

#include "profile/bounds.h"
#include "profile/copy.h"
#include "profile/shape.h"

void filter_deinit(struct filter *filter)
{
    vector_deinit(&filter->labels);
    vector_deinit(&filter->focus);
    vector_deinit(&filter->ignore);
    vector_deinit(&filter->debug_folders);
}

struct str profile_label(const struct profile *profile, uint32_t label_set, struct str key)
{
    struct str value = label_set_value(&profile->label_sets.items[label_set], key);
    return value.size ? value : profile_fact(profile, key);
}

struct str profile_row_label(const struct profile *profile, size_t row, struct str key)
{
    if (profile->shape == PROFILE_TREE && profile->samples.items[row].state &&
        str_equal(key, LABEL_STATE))
        return run_state_name(profile->samples.items[row].state);
    return profile_label(profile, profile_row_labels(profile, row), key);
}

/* fnmatch won't do, since paths and thread names are full of the other
 * characters that it treats as special. */
bool pattern_matches(struct str pattern, struct str text)
{
    struct str piece, skipped;
    if (!str_cut(pattern, STR("*"), &piece, &pattern))
        return str_equal(pattern, text);
    if (!str_consume(&text, piece))
        return false;
    while (str_cut(pattern, STR("*"), &piece, &pattern))
        if (piece.size && !str_cut(text, piece, &skipped, &text))
            return false;
    return str_ends_with(text, pattern);
}

static bool key_passes(const struct filter *filter, const struct profile *profile, size_t row,
                       struct str key)
{
    struct str value = profile_row_label(profile, row, key);
    struct str tid = profile_row_label(profile, row, STR("tid"));
    vector_each (label, &filter->labels) {
        if (!str_equal(label->key, key))
            continue;
        if (pattern_matches(label->value, value))
            return true;
        if (str_equal(key, STR("thread")) && tid.size && str_equal(label->value, tid))
            return true;
    }
    return false;
}

/* Only a recording judges what is idle, and one from before samples had states does not. */
static bool tells_idleness(const struct profile *profile)
{
    vector_each (sample, &profile->samples)
        if (sample->state != RUN_STATE_UNKNOWN)
            return profile_fact(profile, STR("mode")).size > 0;
    return false;
}

struct error *filter_by_labels(const struct filter *filter, const struct profile *profile,
                               struct profile *part)
{
    bool *wanted = xcalloc(profile_row_count(profile), sizeof *wanted);
    for (size_t row = 0; row < profile_row_count(profile); row++) {
        /* A graph's edges all have the same labels. */
        if (row > 0 && profile->shape == PROFILE_GRAPH) {
            wanted[row] = wanted[0];
            continue;
        }
        wanted[row] = true;
        vector_each (label, &filter->labels)
            wanted[row] &= key_passes(filter, profile, row, label->key);
    }

    profile_init_like(part, profile, profile->shape);
    vector_each (label, &filter->labels)
        if (str_equal(label->key, LABEL_IDLE) && !tells_idleness(profile))
            profile_add_note(part, STR("the profile doesn't say which samples are idle; --ignore "
                                       "can leave out a function that waits"));
    struct error *error = profile_copy_rows(part, profile, wanted);
    free(wanted);
    return error;
}

/* A plain word is looked for only in names. Otherwise "redis" would match every function that was
 * built in a folder of that name. */
static bool function_has(const struct profile *profile, uint32_t function, struct str text)
{
    bool may_be_path = str_contains(text, STR("/")) || str_contains(text, STR(".")) ||
                       str_contains(text, STR("-"));
    return str_contains(profile_name(profile, function), text) ||
           (may_be_path && (str_contains(profile->functions.items[function].file, text) ||
                            str_contains(profile_module_path(profile, function), text)));
}

uint8_t *filter_mark_functions(const struct filter *filter, const struct profile *tree)
{
    uint8_t *marks = xcalloc(tree->functions.count, sizeof *marks);
    for (uint32_t function = 0; function < tree->functions.count; function++) {
        marks[function] = filter->focus.count ? 0 : MARK_FOCUSED;
        vector_each (text, &filter->focus)
            marks[function] |= function_has(tree, function, *text) ? MARK_FOCUSED : 0;
        vector_each (text, &filter->ignore)
            marks[function] |= function_has(tree, function, *text) ? MARK_IGNORED : 0;
    }
    return marks;
}

static struct error *copy_chosen_chains(const struct filter *filter, const struct profile *tree,
                                        struct profile *part)
{
    uint8_t *own = filter_mark_functions(filter, tree), *marks = mark_chains(tree, own);
    bool *wanted = xcalloc(tree->samples.count, sizeof *wanted);
    for (size_t row = 0; row < tree->samples.count; row++)
        wanted[row] = marks[tree->samples.items[row].node] == MARK_FOCUSED;
    struct error *error = profile_copy_rows(part, tree, wanted);
    free(wanted);
    free(marks);
    free(own);
    return error;
}

struct error *filter_by_functions(const struct filter *filter, const struct profile *profile,
                                  struct profile *part)
{
    struct profile tree;
    struct error *error = profile_to_tree(profile, &tree);
    profile_init_like(part, &tree, PROFILE_TREE);
    if (!error)
        error = copy_chosen_chains(filter, &tree, part);
    profile_deinit(&tree);
    if (!error && simplifies(filter->simplification)) {
        tree = *part;
        error = tree_simplify(&tree, filter->simplification, part);
        profile_deinit(&tree);
    }
    return error;
}
