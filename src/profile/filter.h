/* Choosing a part of a profile. A fact about the whole run, such as its path, counts as a label on
 * each of its samples or edges. */
#pragma once

#include "profile/simplify.h"
#include "profile/stretch.h"

/* The strings are borrowed. All zeroes lets everything through. */
struct filter {
    /* Each key must have one of the values given for it, in which '*' stands for any text.
     * "thread" is also matched by a thread's id. */
    VECTOR(struct label) labels;
    /* Parts of names, or with a slash, a dot or a dash, also of files' and modules' paths. A chain
     * must pass through a function of `focus`, if there is any, and through none of `ignore`. */
    VECTOR(struct str) focus, ignore;
    struct simplification simplification; /* of the chains that pass */
    struct stretch stretch;
    /* Where to find debug files. Code is named from them before anything is chosen. */
    VECTOR(const char *) debug_folders;
};

void filter_deinit(struct filter *filter);

static inline bool filter_chooses_chains(const struct filter *filter)
{
    return filter->focus.count || filter->ignore.count;
}

static inline bool filter_has_functions(const struct filter *filter)
{
    return filter_chooses_chains(filter) || simplifies(filter->simplification);
}

/* In the pattern, '*' stands for any text, and nothing else is special. */
bool pattern_matches(struct str pattern, struct str text);

/* Each function's marks, as in bounds.h. Release the result with free(). */
uint8_t *filter_mark_functions(const struct filter *filter, const struct profile *tree);

/* The value of a label on the samples with this label set, or on a graph with NO_LABELS. */
struct str profile_label(const struct profile *profile, uint32_t label_set, struct str key);

/* The same, for a sample or an edge. A sample's state counts as its label LABEL_STATE. */
struct str profile_row_label(const struct profile *profile, size_t row, struct str key);

/* Each of these initialises `part`, also on failure. Filtering by function needs whole chains, so
 * `filter_by_functions` turns a graph into an estimated tree. */
struct error *filter_by_labels(const struct filter *filter, const struct profile *profile,
                               struct profile *part) MUST_USE;
struct error *filter_by_functions(const struct filter *filter, const struct profile *profile,
                                  struct profile *part) MUST_USE;
