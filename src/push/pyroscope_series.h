/* Adapts a call tree to Pyroscope: only the kinds of profile that its pages know, no negative
 * values, and no stack deeper than it keeps. */
#pragma once

#include "push/protocol.h"

struct series {
    const struct profile *tree;
    const struct packing *packing;

    struct str name; /* the label __name__ */
    struct metric period_type;
    bool is_memory;

    /* Each is one of the tree's metrics times a factor. */
    struct column {
        struct metric metric;
        size_t source;
        int64_t factor;
    } columns[PROFILE_MAX_METRICS];
    size_t column_count;

    /* The keys of the sample labels that are sent. Pyroscope makes a series for each value. */
    struct str sample_labels[2];
    size_t sample_label_count;

    struct arena names;
};

/* Borrows `tree` and `packing`. The caller chooses the sample labels. */
void series_init(struct series *series, const struct profile *tree, const struct packing *packing);
void series_deinit(struct series *series);

/* Copies `count` samples from `first` on, and the functions in them, into a new profile `part`.
 * That is initialised even on failure. */
struct error *series_part(const struct series *series, size_t first, size_t count,
                          struct profile *part) MUST_USE;

/* Whether the byte may be in the name of a label or of a sample type. */
bool series_name_allows(char byte);
